#!/usr/bin/env bats
# The examples that show output, run on Debian's arm64 kernel. recipes.bats has those with a target.

load ../lib/helpers
load ../lib/pages

setup_file() {
	mount_tree "$("$LIB/kernel" arm64)/vmlinux" "source=$("$LIB/kernel" source-6.1)"
}

teardown_file() { unmount_tree; }

# Runs each `$ ` line of a page. The lines below it must be in its output.
check_page() {
	local line command='' output checked=0
	cd "$MNT" || return
	while IFS= read -r line; do
		case $line in
		'    $ cd '*) command='' && cd "${line#*cd }" || return ;;
		'    $ '*)
			command=${line#*$ }
			output=$(set -o pipefail && eval "$command" </dev/null) || fail "this failed: $command"
			;;
		'    host$ '*) command= ;;
		'    '*)
			[[ $command ]] || continue
			[[ $output ]] || fail "this printed nothing: $command"
			has_shown_line "$output" "$line"
			checked=$((checked + 1))
			;;
		*) command= ;;
		esac
	done <"$ROOT/$1"
	((checked >= $(grep -c '^    \$ [^c]\|^    \$ cat' "$ROOT/$1") && checked > 0))
}

@test "README" { check_page README.md; }
@test "the tree" { check_page docs/tree.md; }
@test "lines" { check_page docs/lines.md; }
@test "values" { check_page docs/values.md; }
@test "verdicts" { check_page docs/verdicts.md; }
@test "json" { check_page docs/json.md; }
@test "queries" { check_page docs/queries.md; }
@test "filters" { check_page docs/filters.md; }
