#!/usr/bin/env bats
# `make install` and the Debian package.

load ../lib/helpers

setup_file() {
	need dpkg-buildpackage dh
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" arm64 sample.c
	cd "$BATS_FILE_TMPDIR" || return
	mkdir mnt
	"$ROOT/packaging/build-deb" .
}

# installed SCRIPT: runs it with the package installed and the checkout hidden. The system's
# folders are overlaid in a private mount namespace, so this machine stays as it was.
installed() {
	((EUID == 0)) || cannot_run "installing a package takes root" || return
	unshare --mount true || cannot_run "there are no mount namespaces here" || return
	cd "$BATS_FILE_TMPDIR" || return
	run -0 unshare --mount bash -eus "$BATS_TEST_TMPDIR" "$ROOT" "$1" <<'SCRIPT'
mount -t tmpfs tmpfs "$1"
for folder in /etc /usr /var; do
	mkdir -p "$1$folder"/{upper,work}
	mount -t overlay -o "lowerdir=$folder,upperdir=$1$folder/upper,workdir=$1$folder/work" \
		overlay $folder
done
mount -t tmpfs tmpfs "$2"
dpkg --no-triggers --force-unsafe-io -i probefs_*.deb >/dev/null
trap '! mountpoint -q mnt || umount -l mnt' EXIT
eval "$3"
SCRIPT
}

ENTRY='p:probe/vfs_read vfs_read+0 file=%x0:x64 buf=%x1:x64 count=%x2:u64 pos=%x3:x64'

@test "make install fills DESTDIR and PREFIX, and make uninstall empties them" {
	local stage="$BATS_TEST_TMPDIR/with space"
	make -s -C "$ROOT" install DESTDIR="$stage" PREFIX=/opt/p
	same "$("$stage/opt/p/bin/probefs" --cat "$BATS_FILE_TMPDIR/vmlinux" func/vfs_read/kprobe)" "$ENTRY"
	grep -qF '"/opt/p/bin/probefs"' "$stage/opt/p/sbin/mount.fuse.probefs"
	ls "$stage"/opt/p/share/{man/man1/probefs-apply.1,bash-completion/completions/probefs}
	make -s -C "$ROOT" uninstall DESTDIR="$stage" PREFIX=/opt/p
	same "$(find "$stage" ! -type d)" ''
}

@test "the package is built with Debian's flags, and names the libraries that it needs" {
	cd "$BATS_TEST_TMPDIR"
	dpkg-deb -R "$BATS_FILE_TMPDIR"/probefs_*.deb .
	readelf -d usr/bin/probefs | grep -q BIND_NOW
	readelf -W --dyn-syms usr/bin/probefs | grep -q __stack_chk_fail
	grep -q '^Depends: fuse3, .*libfuse3-3' DEBIAN/control
}

@test "installed from the package, it mounts a kernel and gives a probe" {
	installed 'probefs vmlinux mnt
		cat mnt/func/vfs_read/kprobe
		cmp mnt/apply /usr/bin/probefs-apply
		probefs-export-nfs --help >/dev/null
		fusermount3 -u mnt'
	same "$output" "$ENTRY"
}

@test "mount -t fuse.probefs passes options on, and mount -f mounts nothing" {
	installed 'mount -f -t fuse.probefs vmlinux mnt
		ls mnt
		mount -n -t fuse.probefs -o group=board vmlinux mnt
		cat mnt/func/vfs_read/kprobe
		findmnt -no FSTYPE mnt
		umount mnt'
	same "$output" "${ENTRY/probe/board}"$'\nfuse.probefs'
}

@test "a line in fstab mounts a kernel" {
	# shellcheck disable=SC2016
	installed 'echo "$PWD/vmlinux $PWD/mnt fuse.probefs noauto,user,nofail,allow_other 0 0" >/etc/fstab
		mount "$PWD/mnt"
		cat mnt/func/vfs_read/kprobe
		umount mnt'
	same "$output" "$ENTRY"
}

@test "mount reports a bad image, and fails" {
	installed 'mount -t fuse.probefs /etc/passwd mnt || echo failed'
	[[ $output == probefs:*ELF*failed ]]
}
