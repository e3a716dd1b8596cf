#!/usr/bin/env bats
# Kernels that are no ELF file, or have no symbols. Each is held against the vmlinux it was made of.

load ../lib/helpers
load ../lib/builds

# board NAME ARCH MACHINE [FLAG...]: a vmlinux that has symbols, but no DWARF and no kallsyms yet.
board() { build_kernel "$1" "$2" boot/board.c -- -g0 -fno-toplevel-reorder "-DMACHINE=\"$3\"" "${@:4}"; }

# flatten VMLINUX [LAYOUT [--all]]: its memory, behind two pages that no symbol tells of.
flatten() {
	cp "$1" "$BATS_FILE_TMPDIR/filled"
	(($# == 1)) || "$LIB/add-kallsyms" "$BATS_FILE_TMPDIR/filled" "${@:2}"
	head -c 8192 /dev/zero
	llvm-objcopy-19 -O binary "$BATS_FILE_TMPDIR/filled" -
}

setup_file() {
	need llvm-nm-19 llvm-objcopy-19 python3
	cd "$BATS_FILE_TMPDIR" || return
	board vmlinux arm64 aarch64
	board other arm64 aarch64 -DOTHER_BUILD
	mkdir alone
	flatten vmlinux 6.2 >alone/Image
	llvm-nm-19 -n vmlinux >System.map
	llvm-nm-19 -n other >other.map
	export MADE=$BATS_FILE_TMPDIR
}

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() { unmount_tree 'has no DWARF|is a snapshot'; }

digest() {
	"$PROBEFS" --cat "$@" arch release build-id all/kprobe func/work_399/return/kprobe \
		func/{forbidden,untraced,ends_text}/why query/why/work_{100,399}+{0,4,8,12,16,20,24,28,32,36,40} 2>&1 |
		grep -v 'has no DWARF' | sed 's/only [0-9]* bytes//' # kallsyms has no sizes
}

# is_like VMLINUX ARGUMENT...
is_like() { diff <(digest "$1") <(digest "${@:2}"); }
is_board() { is_like "$MADE/vmlinux" "$@"; }

@test "a flat kernel's tables are found without symbols" {
	local rule text
	is_board "$MADE/alone/Image"
	text=$(digest "$MADE/alone/Image")
	for rule in NOKPROBE_SYMBOL notrace noinstr 'ftrace rewrites' 'static key' 'trap of a BUG' \
		'allowed to fault' 'replaced at boot'; do
		contains "$text" "$rule"
	done
	same "$(grep -c '^p:probe/work_' <<<"$text")" 300
}

@test "each layout of kallsyms, with and without data" {
	local layout
	for layout in 4.4 4.20 per-cpu 6.4 6.4-whole openwrt '4.20 --all' '7.0 --all'; do
		# shellcheck disable=SC2086
		flatten "$MADE/vmlinux" $layout >image
		is_board image || fail "in layout $layout"
	done
	contains "$("$PROBEFS" --cat image func/work_100/kprobe,@sink)" sink=@_stext+
}

@test "other word sizes, byte orders and instruction sets" {
	local arch machine layout
	while read -r arch machine layout; do
		board vmlinux "$arch" "$machine"
		mkdir "$arch"
		flatten vmlinux "$layout" >"$arch/image"
		is_like vmlinux "$arch/image" || fail "on $arch"
	done <<-END
		arm arm 6.2
		arm-thumb arm 6.4-whole
		mipsel mips 4.20
		s390x s390x 4.4
		ppc64le ppc64le 6.4
	END
}

@test "a stripped ELF kernel, as a bzImage holds it" {
	local layout
	board vmlinux x86_64 x86_64
	mkdir alone
	for layout in per-cpu 7.0; do
		cp vmlinux filled
		"$LIB/add-kallsyms" filled "$layout"
		strip -o alone/image filled
		is_like vmlinux alone/image
	done
}

@test "pointers that are only set at boot" {
	local layout
	board vmlinux arm64 aarch64
	mkdir alone
	for layout in 6.2 '7.0 --all'; do
		# shellcheck disable=SC2086
		flatten vmlinux $layout | python3 -c 'import struct, sys
image, base, records = bytearray(sys.stdin.buffer.read()), 0xFFFF800008010000 - 8192, b""
image += bytes(-len(image) % 8)
for at, (value,) in enumerate(struct.iter_unpack("<Q", bytes(image))):
    if 0 <= value - base < len(image):
        image[8 * at : 8 * at + 8] = bytes(8)
        records += struct.pack("<QQQ", base + 8 * at, 1027, value)
sys.stdout.buffer.write(image + records)' >alone/image
		is_like vmlinux alone/image
	done
}

# pack METHOD: as the kernel's build does it, with the size behind.
pack() {
	# shellcheck disable=SC2086
	$1 -c <"$MADE/alone/Image"
	python3 -c 'import os, sys; sys.stdout.buffer.write(os.path.getsize(sys.argv[1]).to_bytes(4, "little"))' \
		"$MADE/alone/Image"
}

# zimage: what unpacks itself has the magic of its method in its own code too.
zimage() {
	head -c 36 /dev/zero && printf '\x18\x28\x6f\x01' && head -c 6 "$1" && head -c 100 /dev/zero
	cat "$1" && printf 'and a device tree'
}

@test "each compression, alone and in a zImage" {
	need xz zstd bzip2 lz4 lzop
	local method
	for method in gzip bzip2 'xz -F lzma' 'xz -C crc32 --arm --lzma2' lzop 'lzop --crc32' 'lz4 -l' lz4 zstd; do
		pack "$method" >packed
		is_board packed || fail "with $method"
		zimage packed >zImage
		is_board zImage || fail "with $method in a zImage"
		head -c -300 packed >short
		refused 'truncated or damaged' --cat short arch
		head -c -300 zImage >short
		refused 'an ARM zImage, but no whole kernel is in it' --cat short arch
	done
}

@test "the kernel's lz4, where the last block is a full one" {
	need lz4
	cp "$MADE/alone/Image" padded
	truncate -s 16M padded
	{ lz4 -l -c padded && printf '\0\0\0\1'; } >packed
	is_board packed
}

# fit KERNEL [PROPERTY]: the source of a FIT image, whose default is not its first kernel.
fit() {
	cat <<-END
		/dts-v1/;
		/ { description = "board"; images {
			decoy { description = "a"; data = "none"; type = "kernel"; arch = "arm64"; os = "linux";
				compression = "none"; load = <0>; entry = <0>; };
			real { description = "b"; data = /incbin/("$1"); type = "kernel"; arch = "arm64";
				os = "linux"; compression = "gzip"; load = <0>; entry = <0>; ${2:-} };
		}; configurations { default = "one"; one { description = "c"; kernel = "real"; }; }; };
	END
}

@test "each container, and one within another" {
	need mkimage dtc mkbootimg xz
	local image version
	pack gzip >Image.gz
	zimage Image.gz >zImage
	mkimage -A arm64 -T kernel -C none -d "$MADE/alone/Image" plain.wrapped
	mkimage -A arm64 -T kernel -C gzip -d Image.gz uImage.wrapped
	mkimage -A arm64 -T multi -C none -d zImage:"$MADE/System.map" several.wrapped
	fit Image.gz >board.its
	mkimage -f board.its fit.wrapped
	mkimage -E -f board.its offset.wrapped
	mkimage -E -p 0x2000 -f board.its position.wrapped
	for version in 0 1 3; do
		mkbootimg --header_version "$version" --kernel Image.gz --ramdisk "$MADE/System.map" \
			-o "android-$version.wrapped"
	done
	python3 -c 'import struct, sys
kernel = open("Image.gz", "rb").read()
header = b"MZ\0\0zimg" + struct.pack("<II", 64, len(kernel)) + bytes(8) + b"gzip"
sys.stdout.buffer.write(header.ljust(64, b"\0") + kernel)' >zboot.wrapped
	mkbootimg --kernel several.wrapped -o nested
	xz -c nested >nested.wrapped
	for image in *.wrapped; do
		is_board "$image" || fail "in $image"
		head -c 2500 "$image" >short
		refused 'truncated or damaged' --cat short arch
	done
}

@test "what holds no kernel gets one line that says why" {
	need mkimage dtc mkbootimg
	pack gzip | tr '\0-\376' '\1-\377' >secret
	refused 'unless it is encrypted' --cat secret arch
	mkimage -A arm64 -T kernel -C gzip -d secret uImage
	refused 'a U-Boot uImage, but no whole kernel is in it' --cat uImage arch
	mkimage -A arm64 -T ramdisk -C gzip -d secret uInitrd
	refused 'of a ramdisk' --cat uInitrd arch
	fit secret 'cipher { algo = "aes256"; };' | dtc -q -O dtb -o fit
	refused 'whose kernel is encrypted' --cat fit arch
	echo '/dts-v1/; / {};' | dtc -O dtb -o board.dtb
	refused 'a mere device tree' --cat board.dtb arch
	mkbootimg --header_version 3 --kernel /dev/null --ramdisk secret -o init_boot.img
	refused 'with no kernel' --cat init_boot.img arch
	{ head -c 56 /dev/zero && printf 'ARM\x64' && tail -c +61 "$MADE/alone/Image"; } | head -c 20000 >short
	refused 'an arm64 Image, but no whole kernel is in it' --cat short arch
	LC_ALL=C sed 's/aarch64/vax\x1b\x00\x00\x00/' "$MADE/alone/Image" >alien
	refused 'unknown architecture (vax?)' --cat alien arch
}

@test "unpacking is bounded" {
	need mkimage zstd
	head -c 513M /dev/zero | zstd -1 >bomb
	mkimage -A arm64 -T kernel -C zstd -d bomb uImage
	refused 'unpacks to more than 512 MiB' --cat uImage arch
	cp "$MADE/alone/Image" onion
	for _ in {1..9}; do gzip -c onion >next && mv next onion; done
	refused 'is wrapped more than 8 times' --cat onion arch
}

@test "the build id finds the DWARF, and is not that of a vDSO" {
	board vmlinux arm64 aarch64 -g
	echo 'int time;' | aarch64-linux-gnu-gcc -shared -nostdlib -Wl,--build-id -xc -o vdso -
	mkdir alone store
	{ flatten vmlinux 6.2 && cat vdso; } >alone/Image
	cp vmlinux store
	run -0 "$PROBEFS" -o debuginfo=store --cat alone/Image func/untraced/vars
	same "$output" "$("$PROBEFS" --cat vmlinux func/untraced/vars 2>&1)"
	contains "$output" value
	aarch64-linux-gnu-objcopy --only-keep-debug vmlinux debug
	is_like vmlinux -o debuginfo=debug alone/Image
	refused 'is from another build' -o "debuginfo=$MADE/other" --cat alone/Image arch
	refused 'is a boot image, which holds no ELF file' -o debuginfo=alone/Image --cat vmlinux arch
}

@test "symbols= stands in for kallsyms, also as a moved kernel lists them" {
	flatten "$MADE/vmlinux" >image
	refused 'is a kernel without kallsyms' --cat image arch
	is_board -o "symbols=$MADE/System.map" image
	{ sed 's/^ffff8000/ffffa123/' "$MADE/System.map" && printf 'ffff000000001000 t work_100\t[module]\n'; } >moved
	is_board -o symbols=moved image
	aarch64-linux-gnu-strip -o stripped "$MADE/vmlinux"
	is_board -o symbols=moved stripped
}

@test "symbols= adds data to a kallsyms that has only text" {
	cp "$MADE/alone/Image" image
	run ! "$PROBEFS" --cat image func/work_100/kprobe,@sink
	contains "$("$PROBEFS" -o "symbols=$MADE/System.map" --cat image func/work_100/kprobe,@sink)" sink=@_stext+
	is_board -o "symbols=$MADE/System.map" image
}

@test "symbols of another build, or none at all, are refused" {
	local image
	cp "$MADE/alone/Image" with
	flatten "$MADE/vmlinux" >without
	for image in with without; do
		refused 'other.map is from another build' -o "symbols=$MADE/other.map" --cat $image arch
	done
	sed 's/^[0-9a-f]*/0000000000000000/' "$MADE/System.map" >hidden
	refused 'has no addresses' -o symbols=hidden --cat with arch
	refused 'is not a whole System.map' -o symbols=with --cat with arch
	refused 'No such file' -o symbols=absent --cat with arch
	refused 'symbols= is for a kernel' -o "symbols=$MADE/System.map" --cat "$PROBEFS" arch
}

@test "a table that is not found is named, at the root and at the point" {
	board vmlinux arm64 aarch64 -DNO_ANCHOR
	mkdir alone
	flatten vmlinux 6.2 >alone/image
	contains "$("$PROBEFS" --cat alone/image why 2>/dev/null)" 'not found in it (the kprobe blacklist)'
	contains "$("$PROBEFS" --cat alone/image func/forbidden/why)" 'does not show (the kprobe blacklist)'
	llvm-nm-19 vmlinux >map
	is_like vmlinux -o symbols=map alone/image
}

# make_target: a folder that stands in for the board's /proc and /sys, with one module loaded.
make_target() {
	local tracing=target/sys/kernel/tracing
	mkdir -p target/proc/sys/kernel $tracing/events target/sys/kernel/debug/kprobes
	echo aarch64 >target/proc/sys/kernel/arch
	echo 'Linux version 6.1.0-fixture (probefs) #1' >target/proc/version
	echo 'extra 4096 0 - Live 0xffff000000001000' >target/proc/modules
	sed 's/^ffff8000/ffffa123/' "$MADE/System.map" >target/proc/kallsyms
	awk '$3 ~ /^(forbidden|get_kprobe|ftrace_location|within_notrace_func)$/ { print "0x" $1 "-0x" $1 "\t" $3 }' target/proc/kallsyms \
		>target/sys/kernel/debug/kprobes/blacklist
	awk '$2 == "T" && $3 !~ /^(_|untraced|starts_up)/ { print $3 }' target/proc/kallsyms \
		>$tracing/available_filter_functions
	printf 'ffff0000000010%s\t[extra]\n' '00 t twin' '20 t first' '40 t twin' '60 t last' >>target/proc/kallsyms
	printf '%s [extra]\n' first twin last >>$tracing/available_filter_functions
	llvm-objcopy-19 -O binary -j .notes "$MADE/vmlinux" target/sys/kernel/notes
}

snapshot() { busybox sh "$ROOT/scripts/apply" snapshot --root "$PWD/target" "$@"; }

@test "a snapshot has the entries and returns of the kernel and its modules, and no offsets" {
	need busybox
	local files=(arch release build-id all/kprobe func/work_100/return/kprobe func/{forbidden,untraced}/why)
	make_target
	mkdir applets
	"$(command -v busybox)" --install -s applets
	PATH=$PWD/applets sh "$ROOT/scripts/apply" snapshot --root target board
	same "$("$PROBEFS" --cat board "${files[@]}")" "$("$PROBEFS" --cat "$MADE/vmlinux" "${files[@]}")"
	mount_tree board
	contains "$(<"$MNT/why")" 'is a snapshot and does not show the code'
	contains "$(<"$MNT/query/why/work_100+8")" 'a snapshot has no code'
	same "$(probes module/extra/all/kprobe | grep -v '^#' | xargs)" 'extra:first+0 extra:last+0 extra:first+32'
}

@test "a snapshot in a folder still has its modules after it was closed" {
	local number id
	make_target
	mkdir lab
	snapshot lab/board
	for number in {1..4}; do with_id "$MADE/other" "$number" "lab/other$number"; done
	mount_tree lab
	id=$(id_of "$MADE/vmlinux")
	same "$(listed "by-id/$id/module")" extra
	cat "$MNT"/by-id/0000000?*/arch
	same "$(probes "by-id/$id/module/extra/func/last/kprobe")" extra:last+0
}

@test "a snapshot says what the target did not show, and heeds its config" {
	need busybox
	make_target
	rm target/sys/kernel/debug/kprobes/blacklist
	printf '#\nCONFIG_KPROBE_EVENTS_ON_NOTRACE=y\n' | gzip >target/proc/config.gz
	sed -i /within_notrace_func/d target/proc/kallsyms
	run -0 snapshot board
	contains "$output" 'blacklist cannot be read'
	mount_tree board
	contains "$(<"$MNT/func/work_100/why")" 'does not show (the kprobe blacklist)'
	contains "$(<"$MNT/func/untraced/why")" 'does not show (the kprobe blacklist, the code)'
	same "$(probes func/untraced/kprobe)" untraced+0
}

@test "a snapshot leads to its vmlinux, but has no use for a debug file" {
	need busybox
	board vmlinux arm64 aarch64 -g
	make_target
	llvm-objcopy-19 -O binary -j .notes vmlinux target/sys/kernel/notes
	snapshot board
	contains "$("$PROBEFS" --cat board func/untraced/vars)" value
	aarch64-linux-gnu-objcopy --only-keep-debug vmlinux
	run -0 "$PROBEFS" --cat board func/work_100/kprobe
	contains "$output" 'is of no use without the code'
}

@test "a snapshot over ssh, and those that cannot be made or read" {
	need busybox
	make_target
	printf '#!/bin/sh\nshift\nexec busybox "$@"\n' >client
	chmod +x client
	snapshot - | gzip -d >plain
	PROBEFS_SSH=./client snapshot --ssh board remote
	gzip -dc remote | cmp - plain
	head -c -10 plain >short
	refused 'a truncated or damaged snapshot' --cat short arch
	sed '1s/1$/2/' plain >later
	refused 'a snapshot of another format' --cat later arch
	sed -i 's/^[0-9a-f]*/0000000000000000/' target/proc/kallsyms
	PROBEFS_SSH=./client run -1 snapshot --ssh board remote
	contains "$output" 'hides its addresses'
	gzip -dc remote | cmp - plain
	run -2 snapshot one two
}

@test "a label in assembly code gets no return probe" {
	cat >label.c <<-'END'
		__asm__(".text\nbegins: add x0, x0, 1\ngoes_on: add x0, x0, 2\nret\napart: add x0, x0, 3\nret");
	END
	build_kernel vmlinux arm64 boot/board.c label.c -- -g0 -fno-toplevel-reorder -Dwithin_notrace_func=vprintk \
		-Wl,--defsym=vprintk_emit=vprintk
	mkdir alone
	flatten vmlinux 6.2 >alone/image
	contains "$("$PROBEFS" --cat alone/image func/goes_on/return/why)" 'runs on into it'
	"$PROBEFS" --cat alone/image func/{goes_on,apart/return}/kprobe
}

@test "BTF is found where constants follow the __init text, as on riscv" {
	need pahole
	build_kernel described riscv64 boot/board.c -- -DSMALL
	pahole --btf_encode_detached=btf described
	printf '%s\n' '__asm__(".section .rodata\n.incbin \"btf\"\n");' >carried.c
	board vmlinux riscv64 riscv64 -DSMALL carried.c \
		-Wl,--section-start=.init.text=0xffffffff80010000,--section-start=.rodata=0xffffffff80040000
	mkdir alone
	flatten vmlinux 6.2 >alone/Image
	contains "$("$PROBEFS" --cat alone/Image func/work_11/vars)" %a0
}
