#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
# Readers that give up, a signal during work, and a system that runs short. scripts/check also runs
# this file under TSan.

load ../lib/helpers

SLOW=func/step/lines/json

setup_file() {
	need prlimit
	cd "$BATS_FILE_TMPDIR" || return
	build_kernel vmlinux x86_64 sample.c
	gcc -O2 -g -fno-pic -c -o slow.ko "$FIXTURES/tree/slow.c"
	export KERNEL=$PWD/vmlinux SLOW_MODULE=$PWD/slow.ko
}

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
	READERS=()
}

teardown() {
	# A daemon that works on would hold up its readers, and the unmount.
	if [[ ! ${BATS_TEST_COMPLETED:-} && ${MNT_PID:-} ]]; then kill -KILL "$MNT_PID" || true; fi
	unmount_tree
}

cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$MNT_PID/stat"; }
has_worked_until() { (($(cpu_ticks) >= $1)); }
has_threads() { (($(awk '/^Threads/ { print $2 }' "/proc/$MNT_PID/status") >= $1)); }
have_ended() { ! kill -0 "$@" 2>/dev/null; }
is_mounted() { grep -qF " $MNT " /proc/self/mounts; }

is_idle() {
	local before
	before=$(cpu_ticks)
	sleep 0.3
	(($(cpu_ticks) == before))
}

# start_reading PATH...: one reader for each. Returns when the daemon is at work.
start_reading() {
	local path ticks
	ticks=$(cpu_ticks)
	# Or its work would slow down the start of the others.
	kill -STOP "$MNT_PID"
	for path; do
		cat "$MNT/$path" >>given 2>/dev/null 3>&- &
		READERS+=($!)
	done
	kill -CONT "$MNT_PID"
	eventually has_worked_until $((ticks + 30))
}

give_up() {
	kill "${READERS[@]}"
	eventually have_ended "${READERS[@]}"
	READERS=()
}

@test "work stops when its reader gives up, and what it had made is not kept" {
	local flag
	for flag in -f -s; do
		mount_tree "$SLOW_MODULE" $flag
		start_reading $SLOW
		give_up
		eventually is_idle
		start_reading $SLOW
		give_up
		same "$(<given)$(probes func/quick/kprobe)" slow:quick+0
		unmount_tree
	done
}

@test "a reader that waits for another's work can give up too, and that work goes on" {
	mount_tree "$SLOW_MODULE"
	start_reading 'query/json/step;*sink*'
	local first=${READERS[0]}
	READERS=()
	start_reading 'query/why/step;*sink*'
	give_up
	run ! is_idle
	READERS=("$first")
	give_up
	eventually is_idle
}

@test "SIGTERM ends the daemon during a long query" {
	mount_tree "$SLOW_MODULE"
	start_reading $SLOW
	kill -TERM "$MNT_PID"
	eventually have_ended "$MNT_PID" "${READERS[@]}"
	wait "$MNT_PID"
	MNT_PID=
	run ! is_mounted
	same "$(cat given "$MNT_LOG")" ''
}

@test "abandoned reads do not block the mount, even if they had taken all 64 workers" {
	local number
	# Linux sends one lookup at a time for each folder, so each reader gets a module.
	mkdir modules
	gcc -O2 -g -fno-pic -c '-DBRANCHES="200"' -o slow.ko "$FIXTURES/tree/slow.c"
	for number in {1..66}; do ln slow.ko "modules/m$number.ko"; done
	mount_tree "$KERNEL" modules=modules
	start_reading module/m{1..66}/$SLOW
	eventually has_threads 66
	give_up
	eventually is_idle
	same "$(probes func/vfs_read/kprobe,%none)" vfs_read+0
}

# outlasts_shortage PATH PART: reads the file with no descriptor to spare, then with one more each
# time. It must fail until it is whole, and hold PART.
outlasts_shortage() {
	local limit=0
	prlimit --pid "$MNT_PID" --nofile=$limit:
	run ! cat "$MNT/$1"
	while ((status && ++limit < 30)); do
		contains "$output" 'Input/output error'
		prlimit --pid "$MNT_PID" --nofile=$limit:
		run cat "$MNT/$1"
	done
	prlimit --pid "$MNT_PID" --nofile="$(ulimit -n):"
	contains "$output" "$2"
}

@test "a moment without descriptors does not lose the CFI" {
	mount_tree "$KERNEL"
	outlasts_shortage func/ksys_read/lines/kprobe,+pos '(%sp):s64'
}

@test "a moment without descriptors does not lose the source" {
	mount_tree "$KERNEL"
	outlasts_shortage query/source/vfs_read 'return -EBADF;'
}

@test "a moment without descriptors does not lose the modules, or one's debug info" {
	mkdir -p modules/.debug
	gcc -O2 -g -fno-pic -nostdlib -r -Wl,--build-id '-DNAME="tiny"' -o whole "$FIXTURES/module/tiny.c"
	objcopy --strip-debug whole modules/tiny.ko
	objcopy --only-keep-debug whole modules/.debug/tiny.ko
	mount_tree "$KERNEL" modules=modules
	outlasts_shortage module/tiny/func/tiny_submit/kprobe times=%si:s32
}

@test "running out of memory leaves no dead mount" {
	local kib code=0
	cp "$FIXTURES/sample.c" large.c
	build_kernel image x86_64 "$PWD/large.c"
	head -c 30M /dev/zero | tr '\0' ' ' >>large.c
	ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1 \
		mount_tree image -s
	cat "$MNT/func/vfs_read/kprobe"
	kib=$(awk '/^VmData/ { print $2 }' "/proc/$MNT_PID/status")
	prlimit --pid "$MNT_PID" --data=$(((kib << 10) + (16 << 20)))
	run ! cat "$MNT/func/vfs_read/source"
	eventually have_ended "$MNT_PID"
	run ! is_mounted
	wait "$MNT_PID" || code=$?
	MNT_PID=
	same "$code $(<"$MNT_LOG")" '1 probefs: out of memory'
}
