#!/usr/bin/env bats
# Mounting and unmounting, --cat and --ls, and what is said of bad input.

load ../lib/helpers

ENTRY='p:probe/vfs_read vfs_read+0 file=%x0:x64 buf=%x1:x64 count=%x2:u64 pos=%x3:x64'

setup_file() {
	export IMAGE=$BATS_FILE_TMPDIR/vmlinux
	build_kernel "$IMAGE" arm64 sample.c
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir mnt
}

teardown() {
	unmount_tree
	! mountpoint -q "$BATS_TEST_TMPDIR/mnt" || fusermount3 -uz "$BATS_TEST_TMPDIR/mnt"
}

# in_namespace SCRIPT: with mounts of its own.
in_namespace() {
	((EUID == 0)) && unshare --mount true || cannot_run "there are no mount namespaces here" || return
	run unshare --mount bash -ec "$1" 3>&-
}

@test "the daemon answers as soon as the command returns, from a relative path too" {
	cp "$IMAGE" 'a, b'
	run -0 "$PROBEFS" 'a, b' mnt 3>&-
	same "$output$(<mnt/func/vfs_read/kprobe)" "$ENTRY"
	same "$(findmnt -no FSTYPE,SOURCE mnt)" "fuse.probefs $PWD/a, b"
	fusermount3 -u mnt
	same "$(ls mnt)" ''
}

@test "-s serves the same tree" {
	mount_tree "$IMAGE" -s
	same "$(<"$MNT/func/vfs_read/kprobe")" "$ENTRY"
}

@test "a signal unmounts, and is no failure" {
	local signal
	for signal in TERM INT HUP; do
		mount_tree "$IMAGE"
		cat "$MNT/arch"
		kill -$signal "$MNT_PID"
		wait "$MNT_PID"
		MNT_PID=
		same "$(ls "$MNT" && cat "$MNT_LOG")" ''
	done
}

@test "an ordinary user can mount" {
	need setpriv
	in_namespace "mount -t tmpfs tmpfs /mnt
		mknod -m 666 /mnt/fuse c 10 229 && mount --bind /mnt/fuse /dev/fuse
		install '$PROBEFS' '$IMAGE' /mnt && install -d -o nobody /mnt/tree && cd /mnt
		setpriv --reuid nobody --regid nogroup --clear-groups sh -ec '
			./probefs vmlinux tree; cat tree/func/vfs_read/kprobe; fusermount3 -u tree'"
	same "$status $output" "0 $ENTRY"
}

@test "without /dev/fuse it points to --cat, which works" {
	in_namespace "mount -t tmpfs tmpfs /dev
		'$PROBEFS' --cat '$IMAGE' arch; '$PROBEFS' '$IMAGE' mnt"
	same "$status ${#lines[@]} ${lines[0]}" '1 2 arm64'
	contains "${lines[1]}" --cat
}

@test "--cat and --ls give what the mount does" {
	mount_tree "$IMAGE"
	local files folder
	mapfile -t files < <(cd "$MNT" && find . -type f)
	((${#files[@]} > 300))
	cmp <(cd "$MNT" && cat "${files[@]}") <("$PROBEFS" --cat "$IMAGE" "${files[@]}")
	for folder in '' func /func/vfs_read/ func/vfs_read/line query; do
		same "$("$PROBEFS" --ls "$IMAGE" "$folder")" "$(LC_ALL=C ls "$MNT/$folder")"
	done
}

@test "--cat prints the matching why for a file that is absent, and goes on" {
	run -1 --separate-stderr "$PROBEFS" --cat "$IMAGE" func/vfs_read/kprobe,cuont arch
	# shellcheck disable=SC2154
	same "$stderr / $output" "no variable 'cuont' here; did you mean 'count'? / arm64"
	run -1 "$PROBEFS" --cat "$IMAGE" func/files_init/kprobe
	same "$output" "$("$PROBEFS" --cat "$IMAGE" func/files_init/why)"
	refused "did you mean 'vfs_read'" --cat "$IMAGE" func/vfs_raed/kprobe
	refused 'the nearest that have are' --cat "$IMAGE" func/vfs_read/line/3/kprobe
	refused "did you mean 'vfs_read'" --cat "$IMAGE" query/kprobe/vfs_raed
	refused 'is a directory' --cat "$IMAGE" func
	refused 'Not a directory' --cat "$IMAGE" arch/more
	refused 'No such file' --ls "$IMAGE" nothing
}

@test "output that cannot be written is a failure" {
	run -1 bash -c "'$PROBEFS' --cat '$IMAGE' arch >/dev/full"
	contains "$output" 'cannot write'
}

@test "a bad image gets one line, and mounts nothing" {
	: >empty
	head -c 3000 "$IMAGE" >short
	cp "$IMAGE" unknown
	printf '\x4b\x00' | dd of=unknown bs=1 seek=18 conv=notrunc status=none
	mkfifo pipe
	refused 'No such file' missing mnt
	refused 'is empty' empty mnt
	refused truncated short mnt
	refused 'not an ELF file' "$BATS_TEST_FILENAME" mnt
	refused 'unknown architecture' unknown mnt
	refused 'a directory' mnt mnt
	refused 'a pipe' pipe mnt
	run ! mountpoint -q mnt
}

@test "a bad mount point or option gets one line" {
	refused 'give a directory' "$IMAGE" missing
	refused 'give a directory' "$IMAGE" "$IMAGE"
	refused 'no MOUNTPOINT' "$IMAGE"
	refused 'one argument too many' "$IMAGE" mnt more
	refused 'unknown option --cta' --cta "$IMAGE" mnt
	refused 'unknown option -x' -fx "$IMAGE" mnt
	refused nonsense -o unchecked,nonsense "$IMAGE" mnt
	refused nonsense -o nonsense --cat "$IMAGE" arch
	refused 'needs a value' -o source "$IMAGE" mnt
	refused 'takes no value' -o unchecked=1 "$IMAGE" mnt
	refused "only anchor is 'text'" -o anchor=data "$IMAGE" mnt
	refused "a group's name" -o 'group=a b' "$IMAGE" mnt
	refused 'No such file' -o source=missing "$IMAGE" mnt
	refused 'a version such as 6.1' -o kernel=6 "$IMAGE" mnt
	refused 'a version such as 6.1' -o kernel=new "$IMAGE" mnt
	refused 'the oldest' -o kernel=3.18 "$IMAGE" mnt
	refused 'is a kernel' -o kernel=6.1 "$IMAGE" mnt
	refused 'from 1 to 4096' -o maxactive=4097 "$IMAGE" mnt
	refused 'from 1 to 4096' -o maxactive=-1 "$IMAGE" mnt
	refused 'starts with /' -o target_path=bin "$IMAGE" mnt
	run ! mountpoint -q mnt
}

@test "--help and --version" {
	run -0 "$PROBEFS" --help
	contains "$output" 'Architectures: x86_64 i386 arc arm arm64'
	same "$("$PROBEFS" --version)" "probefs $(make -s -C "$ROOT" print-version)"
}

@test "absent source still gives the lines that have points, and source= supplies it" {
	mkdir -p 'src,1/fs'
	cp "$FIXTURES/sample.c" 'src,1/fs/read.c'
	(cd 'src,1' && build_kernel ../moved arm64 fs/read.c -- "-fdebug-prefix-map=$PWD=/build/linux")
	run -0 "$PROBEFS" --cat moved func/vfs_read/source
	contains "$output" '-o source=DIR'
	same "$(awk '$2 ~ /^\*!?$/ { print $1 }' <<<"$output" | sort)" "$("$PROBEFS" --ls moved func/vfs_read/line)"
	contains "$("$PROBEFS" -o 'source=src\,1' --cat moved func/vfs_read/source)" 'return -EBADF;'
}
