#!/usr/bin/env bats
# The examples that show output, run on Debian's arm64 kernel. recipes.bats has those with a target.

load ../lib/helpers

setup_file() {
	mount_tree "$("$LIB/kernel" arm64)/vmlinux" "source=$("$LIB/kernel" source-6.1)"
}

teardown_file() { unmount_tree; }

# Offsets, ids and the choice of registers change with each of Debian's updates.
blurred() { sed -E 's/\b[0-9a-f]{40}\b/N/g; s/[0-9]+/N/g; s/[[:space:]]+/ /g; s/^ | $//g'; }

# Runs each `$ ` line of a page. The lines below it must be in its output; `...` ends one early.
check_page() {
	local line shown command='' output checked=0
	cd "$MNT" || return
	while IFS= read -r line; do
		case $line in
		'    $ cd '*) command='' && cd "${line#*cd }" || return ;;
		'    $ '*)
			command=${line#*$ }
			output=$(set -o pipefail && eval "$command" </dev/null | blurred) ||
				fail "this failed: $command"
			;;
		'    '*)
			[[ $command ]] || continue
			[[ $output ]] || fail "this printed nothing: $command"
			shown=$(blurred <<<"$line")
			[[ $shown == *... ]] && shown=${shown%...} || shown+=$'\n'
			contains $'\n'"$output"$'\n' $'\n'"$shown"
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
