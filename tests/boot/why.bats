#!/usr/bin/env bats
# apply why and apply trace --explain, over ssh to a busybox guest. With PROBEFS_LONG=1, all of the
# everyday failures are tried, and each says how long it took.

load ../lib/helpers
load ../lib/guest
load ../lib/nfs
load ../lib/board

KERNEL=${PROBEFS_BOARD:-x86_64-cloud}

setup_file() {
	PATH+=:/usr/sbin need ssh dropbear modprobe qemu-system-x86_64
	cd "$BATS_FILE_TMPDIR" || return
	SOURCE=$("$LIB/kernel" source-6.1)
	export SOURCE
	mount_tree "$("$LIB/kernel" "$KERNEL")/vmlinux" \
		"source=$SOURCE,modules=$("$LIB/kernel" "$KERNEL" loop fat vfat)"
	boot_board "$KERNEL" loop vfat nls_cp437
	on_board sh <"$BATS_TEST_DIRNAME/guest/mishaps.sh"
}

teardown_file() {
	stop_board
	unmount_tree
}

teardown() {
	unmount_tree 'has no DWARF|is a snapshot'
	board_is_clean
}

why() { run --separate-stderr "$MNT/apply" why --ssh root@board "$@"; }

# finds FUNCTION TEXT [OPTION...] -- COMMAND...: the origin is there, on a line with that text.
# shellcheck disable=SC2154 # bats sets $stderr
finds() {
	local function=$1 text=$2 start=$SECONDS file line
	shift 2
	why "$@"
	[[ ! ${PROBEFS_LONG:-} ]] || printf '# %s\n' "$((SECONDS - start)) s: $*" "$stderr" "$output" >&3
	same "$status" 0
	contains "${lines[0]}" " in $function"
	IFS=: read -r file line _ <<<"${lines[0]}"
	contains "$(sed -n "${line}p" "$SOURCE/$file")" "$text"
}

# The same for many, one on each line: FUNCTION|TEXT|COMMAND.
finds_all() {
	local function text command misses=0
	while IFS='|' read -r function text command <&4; do
		eval "(set -e; finds \"\$function\" \"\$text\" -- $command)" || misses=$((misses + 1))
	done 4<&0
	same $misses 0
}

@test "finds an error in a module, behind four calls through pointers" {
	finds 'fat_fill_super [fat]' nls_io -- mount -t vfat /dev/loop0 /tmp/fat
	contains "$output" 'vfs_get_tree'
	contains "${lines[-1]}" 'mount("/tmp/fat"'
	contains "$stderr" 'up to 3 times'
}

@test "runs the command once with --in, and tells rmdir's three ways apart" {
	finds do_rmdir EINVAL --in do_rmdir -- sh -c 'echo >>/tmp/runs; rmdir /tmp/plain/.'
	same "$(on_board 'wc -l </tmp/runs')" 1
	finds do_rmdir ENOTEMPTY --in do_rmdir -- rmdir /tmp/plain/..
	finds do_rmdir EBUSY --in do_rmdir --errno ebusy -- rmdir /
}

@test "says how far it has got when it runs out of runs" {
	why --runs 1 -- rmdir /tmp/full
	same "$status" 1
	contains "$output" 'rmdir("/tmp/full") = -ENOTEMPTY'
}

@test "says so when the command succeeds" {
	why -- true
	same "$status" 1
	contains "$output" 'has succeeded'
}

@test "explains a trace live, and again from the file that it has saved" {
	local saved=$BATS_TEST_TMPDIR/saved
	run "$MNT/apply" trace --ssh root@board --explain --save "$saved" path_umount%path \
		'path_umount n=flags' -- umount /tmp/plain
	contains "$output" 'path->dentry != path->mnt->mnt_root'
	contains "$output" '<- EINVAL'
	contains "$(head -n 5 "$saved")" "# build-id $(<"$MNT/build-id")"
	same "$("$PROBEFS" --explain "$MNT" "$saved" | grep -e '<- EINVAL' -e ' n=0')" \
		"$(grep -e '<- EINVAL' -e ' n=0' <<<"$output")"
}

@test "names the deciding instruction in a boot image" {
	local image=$BATS_TEST_TMPDIR/image kernel place
	kernel=$("$LIB/kernel" "$KERNEL")
	cp "$kernel/image" "$image"
	DEBUGINFOD_URLS='' mount_tree "$image"
	why --in path_umount -- umount /tmp/plain
	same "$status" 0
	place=${lines[0]%%:*}
	contains "$place" path_umount+0x
	contains "$output" 'flags=0'
	contains "$("$PROBEFS" --cat "$kernel/vmlinux" "query/json/$place")" '"can_umount"'
}

@test "names the deepest failing function in a snapshot" {
	"$MNT/apply" snapshot --ssh root@board "$BATS_TEST_TMPDIR/snapshot"
	DEBUGINFOD_URLS='' mount_tree "$BATS_TEST_TMPDIR/snapshot"
	why -- losetup -d /dev/loop5
	same "$status" 1
	contains "${lines[0]}" 'lo_ioctl [loop] is the deepest function that was seen to return -ENXIO'
	contains "$output" 'returned to blkdev_ioctl+0x'
}

# These take minutes, so the usual run has only the first.
@test "finds everyday failures" {
	sed -n "1${PROBEFS_LONG:+,\$}p" <<'TABLE' | finds_all
fat_read_bpb|fat_reserved|mount -t vfat /dev/loop1 /tmp/fat
do_move_mount|if (|mount -o move /tmp/plain /tmp/two
can_umount|mnt_root|umount /tmp/plain
do_umount|propagate_mount_busy|umount /tmp/one
shmem_rmdir|simple_empty|rmdir /tmp/full
do_linkat|mnt != |ln /tmp/one/file /tmp/small/link
lookup_open|got_write|touch /tmp/ro/file
reserve_stack|MAXSYMLINKS|cat /tmp/loop
shmem_|shmem_inode_acct_block|dd if=/dev/zero of=/tmp/small/file bs=8k count=2
vfat_is_used_badchars|vfat_bad_char|touch /tmp/good/a:b
vfs_symlink|symlink|ln -s a /tmp/good/link
loop_clr_fd|lo_state|losetup -d /dev/loop5
do_new_mount|!type|mount -t nonsense none /tmp/two
kill_pid_info|if (p)|kill -0 30000
__do_proc_dointvec|conv|sh -c 'echo 500 >/proc/sys/vm/swappiness'
TABLE
}
