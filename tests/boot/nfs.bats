#!/usr/bin/env bats
# A tree over NFS 3 and 4: from export-nfs to a 32-bit ARM board that has only busybox, and from
# the kernel's own server inside a guest. The checks themselves are in guest/.

load ../lib/helpers
load ../lib/guest
load ../lib/nfs

# expect FOLDER FUNCTION OTHER_IMAGE: what clients must see of the tree at $MNT, and of the next.
expect() {
	local expected=$1/expected lines
	mkdir -p "$expected"
	cp "$BATS_TEST_DIRNAME/guest/nfs-client.sh" "$1"
	LC_ALL=C ls "$MNT/func" >"$expected/functions"
	lines=("$MNT/func/$2"/line/*/kprobe)
	dirname "${lines[-1]#"$MNT"/}" >"$expected/deep-path"
	echo "func/$2/kprobe" >"$expected/entry-path"
	(cd "${lines[-1]%/*}" && cat kprobe kprobe,%none ../../kprobe && LC_ALL=C ls ..) >"$expected/deep"
	"$PROBEFS" --cat "$3" build-id "func/$2/kprobe" >"$expected/other"
}

# replace_tree [OPTION...] IMAGE
# Another mount takes the old one's device number, as may happen on any machine.
replace_tree() {
	fusermount3 -uz "$MNT"
	await_export 'is gone'
	mount -t tmpfs tmpfs "$BATS_FILE_TMPDIR/spare"
	"$PROBEFS" -o allow_other "$@" "$MNT" 3>&-
	umount "$BATS_FILE_TMPDIR/spare"
	await_export 'new tree'
}

# A remount empties the kernel's caches of this one filesystem; a new server has none.
drop_caches() {
	stop_export
	mount -i -o remount,ro "$MNT"
	start_export "$MNT"
}

serves() { [[ $(<"$MNT/build-id") == "$1" ]]; }

# As a link to the newest build is moved, under -o follow.
move_link() {
	ln -sf "$1" newest
	eventually serves "$("$PROBEFS" --cat "$1" build-id)"
}

boot_ganesha_client() {
	local image other asked
	image=$("$LIB/kernel" arm)/vmlinux other=$("$LIB/kernel" s390x)/vmlinux
	MNT=$PWD/tree
	mkdir board spare "$MNT"
	"$PROBEFS" -o allow_other "$image" "$MNT" 3>&-
	expect board vfs_read "$other"
	copy_modules board arm virtio_mmio virtio_net nfsv3 nfsv4
	start_export "$MNT"
	mount_commands | sed 's|.*vers=\(.\).*|&/\1|' >board/mount-commands
	mkfifo request reply
	wire_guest virtio-net-device "$(printf 'head -n 1 >%q; cat %q' "$PWD/request" "$PWD/reply")"

	{
		boot_checks ganesha arm "$BATS_TEST_DIRNAME/guest/ganesha.sh" board || true
		echo end >request
	} 3>&- &
	while read -r asked <request && [[ $asked != end ]]; do
		case $asked in
		drop) drop_caches ;;
		restart) replace_tree "$image" ;;
		swap) replace_tree "$other" ;;
		follow) ln -s "$image" newest && replace_tree -o follow newest ;;
		rebuild) move_link "$other" ;;
		esac
		echo 'done' >reply
	done
	unset QEMU_ARGS
}

boot_nfsd() {
	mkdir -p server/etc
	build_kernel server/first x86_64 apply/counter.c
	build_kernel server/second arm64 apply/counter.c
	mount_tree server/first
	expect server count_down server/second
	unmount_tree
	copy_modules server x86_64-cloud fuse nfsd nfsv3 nfsv4
	copy_programs server "$PROBEFS" rpcbind rpc.mountd rpc.nfsd exportfs
	cp /etc/{netconfig,protocols,services} server/etc
	printf '%s\n' root:x:0:0::/: _rpc:x:100:100::/: >server/etc/passwd
	sed -n 's|^ */mnt/probes [0-9./]*(|/srv/probes 127.0.0.1(|p' "$ROOT/docs/nfs.md" \
		>server/etc/exports
	boot_checks nfsd x86_64-cloud "$BATS_TEST_DIRNAME/guest/nfsd.sh" server
}

setup_file() {
	need_ganesha
	PATH+=:/usr/sbin need nc rpc.nfsd modprobe qemu-system-arm qemu-system-x86_64
	cd "$BATS_FILE_TMPDIR" || return
	boot_nfsd
	boot_ganesha_client
}

teardown_file() {
	stop_export
	! mountpoint -q "$BATS_FILE_TMPDIR/tree" || fusermount3 -uz "$BATS_FILE_TMPDIR/tree"
}

@test "Ganesha: cat loads points, argument lists and queries" { passed ganesha definitions; }
@test "Ganesha: the tree's own apply traces a command" { passed ganesha apply; }
@test "Ganesha: func/ is listed whole, with no repeats" { passed ganesha listing; }
@test "Ganesha: a shell deep in the tree outlives the caches" { passed ganesha dropped_caches; }
@test "Ganesha: a shell deep in the tree outlives probefs" { passed ganesha restart; }
@test "Ganesha: another kernel gives ESTALE or its own text" { passed ganesha another_kernel; }
@test "Ganesha: with -o follow, all paths give the new build at once" { passed ganesha follow; }

@test "nfsd: argument lists and queries can be read" { passed nfsd unlisted_files; }
@test "nfsd: func/ is listed whole, with no repeats" { passed nfsd listing; }
@test "nfsd: a shell deep in the tree outlives the caches" { passed nfsd dropped_caches; }
@test "nfsd: a shell deep in the tree outlives probefs" { passed nfsd restart; }
@test "nfsd: another kernel gives ESTALE or its own text" { passed nfsd another_kernel; }
@test "nfsd: the server's kernel logs no warning" { passed nfsd quiet_kernel; }
