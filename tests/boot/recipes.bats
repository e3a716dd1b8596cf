#!/usr/bin/env bats
# The docs' examples for a target, run as they stand, against a booted board with a real ssh server.
# Those of docs/nfs.md are run by nfs.bats.

load ../lib/helpers
load ../lib/guest
load ../lib/board
load ../lib/nfs

KERNEL=x86_64-cloud

setup_file() {
	PATH+=:/usr/sbin need ssh dropbear modprobe qemu-system-x86_64
	cd "$BATS_FILE_TMPDIR" || return
	mount_tree "$("$LIB/kernel" $KERNEL)/vmlinux" "modules=$("$LIB/kernel" $KERNEL md4)"
	boot_board $KERNEL
}

teardown_file() {
	stop_board
	unmount_tree
}

setup() { cd "$MNT" || return; }
teardown() { board_is_clean; }

# examples PROMPT HEADING: the commands under that heading of the page $PAGE.
examples() {
	awk -v heading="$2" '/^#/ { sub(/^#+ /, ""); inside = $0 == heading } inside' \
		"$ROOT/docs/${PAGE:-recipes}.md" | sed -n "s/^    $1 //p" | grep .
}

has_line() { grep -Eq -e "$1" "$OUT" || fail "no line matches $1 in:" "$(head -n 40 "$OUT")"; }

# Runs the host's commands under a heading, and leaves their output in $OUT. Where one waits for
# Ctrl-C, it gets that after the board has failed to read a folder.
run_examples() {
	local commands command pid log=$BATS_TEST_TMPDIR/log
	OUT=$BATS_TEST_TMPDIR/out
	commands=$(examples 'host\$' "$1")
	while read -r command; do
		: >"$log"
		HOME=$BATS_TEST_TMPDIR env --default-signal=INT setsid bash -o pipefail -c "$command" \
			</dev/null >>"$log" 2>&1 3>&- &
		pid=$!
		while kill -0 $pid 2>/dev/null && ! grep -q 'Ctrl-C ends it' "$log"; do sleep 0.1; done
		if grep -q 'Ctrl-C ends it' "$log"; then
			on_board -n 'dd if=/ bs=777 2>/dev/null || true'
			kill -INT -$pid
		fi
		wait $pid || fail "failed: $command" "$(<"$log")"
		cat "$log" >>"$OUT"
	done <<<"$commands"
}

@test "a remote board" {
	run_examples 'A remote board'
	has_line ' vfs_read: .* count=777 '
	# Tracing the server that carries the output would feed back without end.
	(($(wc -l <"$OUT") < 500))
	has_line '^ *head-.* count=[0-9]+ .*f_flags='
	has_line '^added probe/vfs_statx$'
	has_line '^off probe/vfs_statx$'
	has_line '^removed probe/vfs_statx$'
}

@test "with no network" {
	run_examples 'With no network'
	tar -C "$BATS_TEST_TMPDIR" -c apply probes.gz points | on_board tar -x
	on_board "$(examples 'target#' 'With no network') && ./apply remove --all" >"$OUT"
	has_line '^added probe/vfs_read$'
	has_line '^added probe/vfs_statx$'
	has_line '^added probe/vfs_ioctl__2$'
}

@test "how long calls take" {
	run_examples 'How long calls take'
	has_line '^vfs_read count=512: 300 call'
}

@test "tracepoints" {
	run_examples 'Tracepoints, and work in other tasks'
	has_line ' sched_process_exec: '
	has_line ' vfs_write: .* count=6 '
}

@test "filters and triggers" {
	PAGE=filters run_examples 'Filters and triggers'
	has_line ' vfs_read__return: .* ret=-21$'
	run -1 grep ' ret=[0-9]' "$OUT"
	has_line '^[{] count: .* hitcount: '
	has_line '=> ksys_read'
}

@test "tracing during boot" {
	PATH=$("$LIB/kernel" bootconfig):$PATH
	echo initrd >"$BATS_TEST_TMPDIR/initrd.img"
	PAGE=boot run_examples 'On the command line'
	has_line '^kprobe_event=p:probe/do_one_initcall.*;r[0-9]*:probe/init_eaccess__return,'
	PAGE=boot run_examples 'In a bootconfig'
	bootconfig -l "$BATS_TEST_TMPDIR/initrd.img" | grep 'init_eaccess.*probes = '
}

@test "modules" {
	PAGE=modules run_examples Modules
	has_line '^added probe/md4__md4_update$'
	./apply remove --ssh root@board --all
}

@test "each counterpart of a perf probe command prints something" {
	local commands command
	# shellcheck disable=SC2016
	mapfile -t commands < <(sed -n 's/^| `-.* | `\(\(cat\|ls\) .*\)` |$/\1/p' "$ROOT/docs/queries.md")
	((${#commands[@]} > 5))
	for command in "${commands[@]}"; do
		[[ $(eval "$command") ]] || fail "nothing from: $command"
	done
}
