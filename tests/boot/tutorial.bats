#!/usr/bin/env bats
# docs/tutorial.md, typed into one shell against its practice board. Each line of output that the
# page shows must be printed. Its slow steps run only with PROBEFS_LONG=1.

load ../lib/helpers
load ../lib/pages

setup_file() {
	PATH+=:/usr/sbin need ssh dropbear modprobe qemu-system-x86_64 dpkg-deb
	local log=$BATS_FILE_TMPDIR/board.log
	grep -qx '    scripts/practice-board ~/lab' "$ROOT/docs/tutorial.md"
	"$ROOT/scripts/practice-board" "$BATS_FILE_TMPDIR/lab" >"$log" 2>&1 3>&- &
	BOARD_PID=$!
	until grep -q '^The board is up' "$log"; do
		kill -0 $BOARD_PID || fail "$(<"$log")"
		sleep 0.5
	done
}

teardown_file() {
	! mountpoint -q "$BATS_FILE_TMPDIR/lab/probes" || fusermount3 -uz "$BATS_FILE_TMPDIR/lab/probes"
	kill "$BOARD_PID"
	wait "$BOARD_PID" || true
	[[ ! -e $BATS_FILE_TMPDIR/lab/ssh_config ]]
}

# Prints what to run for this command of the page: nothing, or a quick equal, if it is slow.
quickened() {
	case ${PROBEFS_LONG:+long}$1 in
	'dpkg-deb -x '*) echo "mkdir dbg && ln -s '$VMLINUX' dbg" ;;
	*'/apply why --ssh root@board -- '*) [[ ! ${PROBEFS_LONG:-} ]] || echo "$1" ;;
	*) echo "$1" ;;
	esac
}

@test "the tutorial" {
	local line command='' status checked=0 printed=$BATS_TEST_TMPDIR/printed
	VMLINUX=$("$LIB/kernel" x86_64-cloud)/vmlinux
	export HOME=$BATS_FILE_TMPDIR PATH=${PROBEFS%/*}:$PATH DEBUGINFOD_URLS=
	while IFS= read -r line; do
		case $line in
		'    host$ '*)
			command=$(quickened "${line#*$ }") status=0
			eval "$command" </dev/null >"$printed" 2>&1 3>&- || status=$?
			# These end with the status of the umount that fails.
			[[ $command == *'umount /tmp' && $command != *' why '* ]] && status=$((status - 1))
			((status == 0)) || fail "this went wrong: $command" "$(<"$printed")"
			;;
		'    '*)
			[[ $command ]] || continue
			has_shown_line "$(<"$printed")" "$line"
			checked=$((checked + 1))
			;;
		*) command= ;;
		esac
	done <"$ROOT/docs/tutorial.md"
	((checked > 15))
	same "$($PROBEFS_SSH root@board cat /sys/kernel/tracing/kprobe_events)" ''
}
