#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
# A folder of kernels as one tree.

load ../lib/helpers
load ../lib/builds

setup_file() { build_two_kernels; }

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
	mkdir lab
}

teardown() {
	rm -f "$BATS_TEST_TMPDIR"/server/*.stall
	[[ ! ${SERVER:-} ]] || kill "$SERVER"
	unmount_tree "${EXPECTED_LOG:-}"
}

open_kernels() { grep -o '/lab/kernel.*' "/proc/$MNT_PID/maps" | sort -u | wc -l; }

@test "images, build trees and packages are there by build id, and by release" {
	local debug=lab/package/usr/lib/debug/boot
	mkdir -p lab/tree/{include/generated,drivers} $debug lab/package/boot
	cp "$FIRST" lab/tree/vmlinux
	objcopy --only-keep-debug "$FIRST" $debug/vmlinux-elsewhere
	xz <"$SECOND" >lab/board-vmlinux.xz
	cp "$BATS_FILE_TMPDIR/tiny.ko" /bin/true lab
	echo text >lab/vmlinux-notes
	mount_tree lab
	same "$(listed .)" 'README apply by-id by-release why'
	same "$(listed by-id)" "$(printf '%s\n' "$FIRST_ID" "$SECOND_ID" | LC_ALL=C sort | xargs)"
	same "$(readlink "$MNT/by-release/6.2.0-second")" "../by-id/$SECOND_ID"
	same "$(fields by-id/{"$FIRST_ID","$SECOND_ID"}/func/vfs_read/kprobe,count | xargs)" \
		'count=%dx:u64 count=%x2:u64'
	same "$(cd -P "$MNT/by-release/6.2.0-second/.." && pwd)" "$MNT/by-id"
	contains "$(<"$MNT/why")" 'vmlinux-notes: is not an ELF file'
	[[ -x $MNT/apply ]]
	cmp "$MNT/apply" "$MNT/by-id/$FIRST_ID/apply"
	same "$(head -n 1 "$MNT/by-id/$FIRST_ID/mount-options")" "$(realpath lab/tree/vmlinux)"
}

@test "a stripped kernel gets its debug file and its modules from the folder" {
	mkdir -p lab/lib/modules/6.1.0-fixture
	objcopy --strip-debug "$FIRST" lab/kernel
	objcopy --only-keep-debug "$FIRST" lab/vmlinux.dwarf
	cp "$BATS_FILE_TMPDIR/tiny.ko" lab/lib/modules/6.1.0-fixture
	run -0 "$PROBEFS" --cat lab by-release/6.1.0-fixture/{func/vfs_read/kprobe,query/kprobe/tiny_submit}
	[[ ${lines[0]} == *' count=%dx:u64'* && ${lines[1]} == *' tiny:tiny_submit+0 '* ]]
	refused 'no kernel in' --ls lab "by-id/$SECOND_ID"
	refused 'is in by-id' --ls lab func
	refused 'are for one image' -o "debuginfo=$FIRST" --ls lab
}

@test "kernels that come and go are noticed, and a release that two have is no link" {
	mount_tree lab
	contains "$(<"$MNT/why")" 'no kernel yet'
	[[ ! -e $MNT/by-id/$FIRST_ID ]]
	cp "$FIRST" lab/one
	with_id "$FIRST" 1 lab/two
	eventually test -e "$MNT/by-id/$FIRST_ID" -a -e "$MNT/by-id/$(id_of lab/two)"
	same "$(ls "$MNT/by-release")" ''
	contains "$(<"$MNT/why")" 'several kernels have the release 6.1.0-fixture'
	cd "$MNT/by-id/$FIRST_ID/func/vfs_read"
	cat kprobe
	rm "$BATS_TEST_TMPDIR/lab/one"
	eventually test -L "$MNT/by-release/6.1.0-fixture"
	[[ ! -e $MNT/by-id/$FIRST_ID && ! -e $MNT/why ]]
	run ! cat kprobe
	contains "$output" 'Stale file handle'
}

@test "a file that is replaced before its first use is not served under its old id" {
	cp "$FIRST" lab/vmlinux
	mount_tree lab
	EXPECTED_LOG='has changed since'
	cp "$SECOND" lab/vmlinux
	run ! cat "$MNT/by-id/$FIRST_ID/func/vfs_read/kprobe"
	eventually test -e "$MNT/by-id/$SECOND_ID/func/vfs_read/kprobe"
}

@test "a listing opens no kernel, and only four stay open when idle" {
	local number
	for number in {1..7}; do with_id "$FIRST" "$number" "lab/kernel$number"; done
	mount_tree lab
	ls -l "$MNT"/by-id "$MNT"/by-release
	same "$(open_kernels)" 0
	same "$(cat "$MNT"/by-id/*/func/vfs_read/kprobe | uniq -c | awk '{ print $1 }')" 7
	same "$(open_kernels)" 4
	same "$(cat "$MNT"/by-id/*/func/ksys_read/kprobe | uniq -c | awk '{ print $1 }')" 7
	same "$(cat "$MNT"/by-id/*/build-id | xargs)" "$(listed by-id)"
}

@test "an id that the folder lacks is asked of debuginfod, while other readers go on" {
	mkdir server
	cp "$FIRST" lab
	"$LIB/debuginfod-mock" server >requests 3>&- &
	SERVER=$!
	eventually test -s requests
	DEBUGINFOD_URLS=http://127.0.0.1:$(head -n 1 requests) DEBUGINFOD_CACHE_PATH=$PWD/cache \
		no_proxy=127.0.0.1 mount_tree lab
	[[ ! -e $MNT/by-id/0123456789abcdef ]]
	cp "$SECOND" server/debuginfo
	touch server/debuginfo.stall
	cat "$MNT/by-id/$SECOND_ID/arch" >fetched 3>&- &
	local reader=$!
	eventually awk '/debuginfo/ { n++ } END { exit n < 2 }' requests
	same "$(timeout 20 cat "$MNT/by-id/$FIRST_ID/arch") $(listed by-id)" "x86_64 $FIRST_ID"
	rm server/debuginfo.stall
	wait $reader
	same "$(<fetched)" arm64
}

@test "--explain takes the kernel that the trace names, or a tree in by-id" {
	cp "$FIRST" "$SECOND" lab
	local start next
	read -r start next < <(nm -n "$SECOND" | grep -A 1 ' vfs_read$' | cut -d ' ' -f 1 | xargs)
	printf '[<0>] vfs_read+0x4/%#x\n' $((0x$next - 0x$start)) >stack
	refused 'the directory has 2 kernels' --explain lab stack
	mount_tree lab
	run -0 "$PROBEFS" --explain "$SECOND" stack
	contains "$output" sample.c
	same "$("$PROBEFS" --explain "$MNT/by-id/$SECOND_ID" stack)" "$output"
	echo "# build-id $SECOND_ID" >>stack
	contains "$("$PROBEFS" --explain "$MNT" <stack)" "$output"
}
