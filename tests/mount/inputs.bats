#!/usr/bin/env bats
# The forms that an image can come in, and where its debug info is found.

load ../lib/helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_kernel vmlinux x86_64 sample.c
	build_kernel other x86_64 sample.c -- -O1
	objcopy --only-keep-debug vmlinux debug
	objcopy --strip-debug vmlinux symbols
	objcopy --strip-all vmlinux stripped
	ID=$("$PROBEFS" --cat vmlinux build-id)
	export ID WHOLE=$BATS_FILE_TMPDIR
}

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() { unmount_tree; }

digest() { "$PROBEFS" --cat "$@" release all/kprobe func/{vfs_read,account_read}/lines/{kprobe,json} 2>&1; }

# is_whole ARGUMENT...: they give the tree of the plain file, and no warning.
is_whole() { same "$(digest "$@")" "$(digest "$WHOLE/vmlinux")"; }

@test "a compressed vmlinux" {
	need xz zstd
	local tool
	for tool in gzip xz zstd; do
		$tool -c "$WHOLE/vmlinux" >packed
		is_whole packed
		head -c -200 packed >short
		refused short --cat short arch
	done
}

@test "several streams, and a size behind them that looks like the start of another" {
	need xz zstd
	local row tool
	split -n 3 "$WHOLE/vmlinux" part.
	for row in 'gzip:\x1f\x8b\x08\x00' 'xz:\x5d\x00\x00\x01' 'zstd:\x50\x2a\x4d\x18'; do
		tool=${row%:*}
		$tool -c part.* >packed
		head -c -200 packed >short
		refused "truncated or damaged (as $tool data)" --cat short arch
		printf '%b' "${row#*:}" >>packed
		is_whole packed
	done
}

@test "xz's padding and zstd's skippable frames" {
	need xz zstd
	local part
	split -n 2 "$WHOLE/vmlinux" part.
	for part in part.*; do xz -c "$part" && head -c 8 /dev/zero; done >padded
	is_whole padded
	for part in part.*; do printf '\x5e\x2a\x4d\x18\x02\0\0\0ab' && zstd -c "$part"; done >framed
	is_whole framed
}

@test "zstd's longest window" {
	need zstd
	# From a pipe, or the window would shrink to the file's size.
	zstd --long=31 < <(cat "$WHOLE/vmlinux") >packed
	is_whole packed
}

@test "a bzImage, with its debug file found by release" {
	mkdir -p boot usr/lib/debug/boot
	xz -c "$WHOLE/stripped" >payload
	python3 - >boot/vmlinuz-6.1.0-fixture <<'PYTHON'
import struct, sys
payload, setup = open("payload", "rb").read() + bytes(4), bytearray(1024)
setup[0x1F1], setup[0x202:0x208] = 1, b"HdrS\x0f\x02"
struct.pack_into("<II", setup, 0x248, 16, len(payload))
sys.stdout.buffer.write(setup + bytes(16) + payload)
PYTHON
	cp "$WHOLE/vmlinux" usr/lib/debug/boot/vmlinux-6.1.0-fixture
	is_whole boot/vmlinuz-6.1.0-fixture
}

@test "debug info by .gnu_debuglink" {
	mkdir .debug
	cp "$WHOLE/debug" .debug/named.dbg
	objcopy --add-gnu-debuglink=.debug/named.dbg "$WHOLE/stripped" linked
	is_whole linked
}

@test "debug info by debuginfo=, as a file or a folder to search" {
	cp "$WHOLE/stripped" image
	is_whole -o "debuginfo=$WHOLE/debug" image
	install -D "$WHOLE/debug" "by-id/.build-id/${ID:0:2}/${ID:2}.debug"
	is_whole -o debuginfo=by-id image
	install -D "$WHOLE/debug" fedora/lib/modules/6.1.0-fixture/vmlinux
	is_whole -o debuginfo=fedora image
}

@test "a build id, in either case" {
	install -D "$WHOLE/vmlinux" store/deep/anything
	is_whole -o debuginfo=store "build-id:$ID"
	is_whole -o debuginfo=store "build-id:${ID^^}"
	refused 'is not a build id' --cat build-id:12xyz arch
	refused 'set DEBUGINFOD_URLS' -o debuginfo=store --cat build-id:0123456789abcdef arch
}

@test "debug info of another build is refused" {
	cp "$WHOLE/symbols" vmlinux
	refused 'is from another build' -o "debuginfo=$WHOLE/other" --cat vmlinux arch
	cp "$WHOLE/other" vmlinux.debug
	run -0 "$PROBEFS" --cat vmlinux func/vfs_read/kprobe
	contains "${lines[0]}" 'vmlinux.debug is from another build'
	same "${lines[1]}" 'p:probe/vfs_read vfs_read+0'
}

@test "a symbol table alone gives entries and returns, and says what is missing" {
	cp "$WHOLE/symbols" image
	run -0 "$PROBEFS" --cat image func/vfs_read/{kprobe,return/kprobe}
	contains "${lines[0]}" 'has no DWARF, so there are only entry and return points'
	# shellcheck disable=SC2016
	same "${lines[2]}" 'r:probe/vfs_read__return vfs_read+0 ret=$retval:x64'
}

@test "neither symbols nor DWARF, or no code, is an error with a cure" {
	cp "$WHOLE/stripped" image
	refused 'give -o debuginfo=PATH' --cat image arch
	cp "$WHOLE/debug" alone
	refused 'holds debug info but no code' --cat alone arch
}

@test "below debuginfo=, a file of any name and packing, but only of the same build" {
	need xz zstd
	local file
	cp "$WHOLE/stripped" image
	mkdir -p store/a/b
	cp "$WHOLE/other" store/a/another
	xz -c "$WHOLE/other" >store/a/another.xz
	echo text | gzip >store/a/notes.gz
	mkfifo store/a/pipe
	refused 'has no symbols and no DWARF' -o debuginfo=store --cat image arch
	for file in b.dbg:cat b.debug.xz:xz whatever:zstd; do
		"${file#*:}" <"$WHOLE/debug" >"store/a/b/${file%:*}"
		is_whole -o debuginfo=store image
		rm store/a/b/*
	done
	gzip <"$WHOLE/vmlinux" >store/a/b/whole
	is_whole -o debuginfo=store "build-id:$ID"
	cp "$WHOLE/debug" alone
	is_whole -o debuginfo=store alone
}

@test "without a build id, such a file needs the debug link's checksum" {
	mkdir store
	build_kernel whole x86_64 sample.c -- -Wl,--build-id=none
	objcopy --only-keep-debug whole named
	objcopy --strip-debug whole unlinked
	objcopy --add-gnu-debuglink=named unlinked linked
	mv named store/renamed
	same "$(digest -o debuginfo=store linked)" "$(digest whole)"
	contains "$("$PROBEFS" -o debuginfo=store --cat unlinked arch 2>&1)" 'has no DWARF'
}

# deb OUT COMPRESSION: of the folder `root`.
deb() {
	mkdir -p root/DEBIAN
	chmod 755 root/DEBIAN
	printf '%s\n' 'Package: a' 'Version: 1' 'Architecture: all' 'Maintainer: a' 'Description: a' \
		>root/DEBIAN/control
	dpkg-deb -Z"$2" -z1 -b root "$1" >/dev/null
	rm -r root/DEBIAN
}

@test "a package, as the image or as its debug info" {
	need dpkg-deb rpmbuild
	local method
	install -D "$WHOLE/other" root/usr/lib/debug/a.ko
	install -D "$WHOLE/vmlinux" root/usr/lib/debug/boot/vmlinux-6.1.0-fixture
	echo text >root/usr/lib/debug/boot/vmlinux.h
	for method in none gzip zstd xz; do
		deb kernel.deb $method
		is_whole kernel.deb
	done
	head -c -3000 kernel.deb >short.deb
	refused 'is a package that is truncated or damaged' --cat short.deb arch
	tar -czf kernel.tgz root
	is_whole kernel.tgz
	printf '%s\n' 'Name: a' 'Version: 1' 'Release: 1' 'Summary: a' 'License: a' 'AutoReqProv: no' \
		%description %install "cp -r $PWD/root/usr %{buildroot}" %files /usr >a.spec
	rpmbuild --quiet -bb -D "_topdir $PWD/top" -D "_dbpath $PWD/top/db" -D '__spec_install_post :' \
		-D '_build_id_links none' -D 'debug_package %{nil}' a.spec
	is_whole top/RPMS/*/a-1*.rpm

	rm root/usr/lib/debug/boot/*
	deb one.deb gzip
	same "$(digest one.deb)" "$(digest "$WHOLE/other")"
	refused "no debug file of build id $ID" -o debuginfo=one.deb --cat "$WHOLE/stripped" arch
	cp "$WHOLE/debug" root/usr/lib/debug/z.debug
	deb two.deb gzip
	refused 'no kernel and 2 ELF files' --cat two.deb arch
	is_whole -o debuginfo=two.deb "$WHOLE/stripped"
}

@test "a pipe, however slow, which never goes stale" {
	is_whole <(xz -1 <"$WHOLE/vmlinux")
	is_whole -o debuginfo=<(cat "$WHOLE/debug") "$WHOLE/stripped"
	mkfifo pipe
	{ sleep 1.2 && cat "$WHOLE/vmlinux"; } >pipe 3>&- &
	mount_tree pipe
	touch pipe
	same "$(cd "$MNT" && cat why func/vfs_read/kprobe)" \
		"$("$PROBEFS" --cat "$WHOLE/vmlinux" why func/vfs_read/kprobe)"
	unmount_tree
}
