#!/usr/bin/env bats
# shellcheck disable=SC2016 # $retval and its kin belong to the kernel
# The DWARF that real builds have.

load ../lib/helpers

ENTRY='vfs_read+0 file=%di:x64 buf=%si:x64 count=%dx:u64 pos=%cx:x64'

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { unmount_tree; }

# is_sound IMAGE: an entry, a member, an inlined copy, lines and source are all there.
is_sound() {
	mount_tree "$1"
	same "$(probes func/vfs_read/kprobe)" "$ENTRY"
	same "$(fields func/vfs_read/kprobe,f=file.f_flags)" 'f=+16(%di):u32'
	same "$(probes func/account_read/kprobe | sed 's/+.*//' | sort -u | xargs)" 'ksys_read vfs_read'
	contains "$(fields func/vfs_read/lines/kprobe)" ' ret=%'
	contains "$(<"$MNT/func/vfs_read/source")" 'return -EBADF;'
	unmount_tree
}

@test "gcc and clang, versions 4 and 5, at each level" {
	local compiler version level
	for compiler in gcc clang-19; do
		for version in 4 5; do
			for level in O1 O2 Os; do
				echo "$compiler $version $level"
				CC=$compiler build_kernel image x86_64 sample.c -- -gdwarf-$version -$level
				is_sound image
			done
		done
	done
}

@test "unoptimised code is probed after its prologue" {
	local compiler
	for compiler in gcc clang-19; do
		CC=$compiler build_kernel image x86_64 sample.c -- -O0
		mount_tree image
		[[ $(probes func/vfs_read/kprobe,count) =~ ^vfs_read\+[1-9][0-9]\ count=-[0-9]+\(%bp\):u64$ ]]
		same "$(probes func/vfs_read/line/1/kprobe,count)" "$(probes func/vfs_read/kprobe,count)"
		same "$(probes query/kprobe/vfs_read+4)" vfs_read+4
		unmount_tree
	done
}

@test "views are read alike, whether the assembler or the compiler has counted them" {
	local build
	for build in x86_64 'x86_64 -gno-as-locview-support' riscv64 xtensa; do
		# shellcheck disable=SC2086 # an architecture, and flags
		set -- $build
		build_kernel image "$1" values/views.c -- -gvariable-location-views "${@:2}"
		same "$build $("$PROBEFS" --cat image func/steps/line/{6,7,8}/vars,step func/note/vars |
			cut -f 3 | xargs -d '\n')" "$build \\1:s32 \\2:s32 \\3:s32 \\4:s32"
		# The source is recognised only if the columns are right too.
		contains "$("$PROBEFS" --cat image func/steps/source)" 'step = 3;'
		contains "$("$PROBEFS" --cat image func/steps/vars | head -n 1 | cut -f 3)" %
	done
}

@test "compressed sections, 64-bit DWARF, type units, and no .debug_aranges" {
	local flag
	for flag in -gz=zlib -gz=zlib-gnu -Wl,--compress-debug-sections=zstd -gdwarf64 -fdebug-types-section; do
		echo "$flag"
		build_kernel image x86_64 sample.c -- $flag
		objcopy --remove-section .debug_aranges image
		is_sound image
	done
}

@test "split DWARF, and what is said when its files are gone" {
	local compiler version
	for compiler in gcc clang-19; do
		for version in 4 5; do
			echo "$compiler $version"
			$compiler -c -O2 -g -gdwarf-$version -gsplit-dwarf -fno-pic -mcmodel=kernel \
				-fno-asynchronous-unwind-tables "$FIXTURES/sample.c"
			build_kernel image x86_64 sample.o
			is_sound image
		done
	done
	rm sample.dwo
	run -0 "$PROBEFS" --cat image func/vfs_read/kprobe
	contains "${lines[0]}" 'sample.dwo was not found'
	same "${lines[1]}" 'p:probe/vfs_read vfs_read+0'
}

@test "dwz, within a file and shared between two" {
	need dwz
	build_kernel image x86_64 sample.c values/{types,other_unit}.c
	build_kernel twin x86_64 sample.c -- -O1
	dwz -m "$PWD/common.debug" image twin
	readelf -S image | grep -q gnu_debugaltlink
	is_sound image
	rm common.debug
	contains "$("$PROBEFS" --cat image arch 2>&1)" 'dwz moved part of it'
}

@test "ThinLTO, with renamed statics and references between units" {
	printf '%s\n' 'volatile int sink;' \
		'static __attribute__((noinline)) void promoted(int value) { sink = value; }' \
		'void imported(int amount) { promoted(amount + sink); }' >first.c
	printf '%s\n' 'void imported(int); void user(int given) { imported(given); }' >second.c
	CC=clang-19 build_kernel image x86_64 first.c second.c -- -flto=thin \
		-Wl,-u,user,-u,linux_banner '-DKERNEL_RELEASE="6.12.0"'
	mount_tree image
	[[ $(probes func/promoted/kprobe) =~ ^promoted\.llvm\.[0-9]+\+0\ value=%di:s32$ ]]
	same "$(probes func/imported/kprobe | tail -n 1)" 'user+0 amount=%di:s32'
}

@test "reduced debug info has lines, and says what it lacks" {
	build_kernel image x86_64 sample.c -- -g1
	mount_tree image
	same "$(probes func/vfs_read/kprobe)" vfs_read+0
	(($(probes func/vfs_read/lines/kprobe | wc -l) > 5))
	contains "$(fields func/vfs_read/return/kprobe)" 'ret=$retval:x64'
	unmount_tree
	build_kernel image x86_64 sample.c -- -femit-struct-debug-baseonly -fno-var-tracking
	mount_tree image
	same "$(probes func/vfs_read/kprobe)" "$ENTRY"
	same "$(fields func/vfs_read/line/11/kprobe)" ''
	contains "$(<"$MNT/func/vfs_read/line/11/why")" -fno-var-tracking
}

@test "paths are relative to the source's root, wherever it was built" {
	mkdir -p linux/{fs,kernel} out
	cp "$FIXTURES/sample.c" linux/fs/read.c
	cp "$FIXTURES/query/sched.c" linux/kernel
	local flags
	for flags in -g "-fdebug-prefix-map=$PWD/linux=/usr/src/kernel"; do
		(cd out && gcc -c -O2 -g -fno-pic -mcmodel=kernel "$flags" "${PWD%/*}"/linux/*/*.c)
		(cd out && gcc -c "$FIXTURES"/kernel/{banner,tracing}.c && gcc -nostdlib -static -o vmlinux ./*.o \
			-Wl,--defsym=KERNEL_BASE=0xffffffff81000000,-T,"$FIXTURES/kernel/kernel.lds")
		same "$("$PROBEFS" --ls out/vmlinux file | xargs)" 'fs kernel'
		contains "$("$PROBEFS" -o source=linux --cat out/vmlinux file/fs/read.c/source)" EBADF
	done
}

@test "assembly that a prefix map has missed lies under the same root" {
	mkdir -p linux/{arch,fs,include/linux,debian/build}
	echo 'typedef int word;' >linux/include/linux/types.h
	printf '%s\n' '#include <linux/types.h>' 'word twice(word n) { return 2 * n; }' >linux/fs/a.c
	printf '\t%s\n' .text '.type entry, @function' 'entry: nop' ret '.size entry, 2' \
		'.section .note.GNU-stack' >linux/arch/entry.s
	local root=$PWD/linux
	cd linux/debian/build
	gcc -c -O2 -g -I"$root/include" -ffile-prefix-map="$root/=" "$root/fs/a.c"
	as -gdwarf-5 -o entry.o "$root/arch/entry.s"
	gcc -c "$FIXTURES"/kernel/{banner,tracing}.c
	gcc -nostdlib -static -o vmlinux ./*.o \
		-Wl,--defsym=KERNEL_BASE=0xffffffff81000000,-T,"$FIXTURES/kernel/kernel.lds"
	same "$("$PROBEFS" --ls vmlinux file | xargs)" 'arch fs'
}

@test "assembly and Rust units beside C" {
	need rustc
	printf '\t%s\n' .text '.type routine, @function' 'routine: nop' ret '.size routine, 2' \
		'.section .note.GNU-stack' >unit.S
	printf '%s\n' '#![no_std]' '#[no_mangle]' 'pub extern "C" fn scale(amount: i32, by: u8) -> i32 {' \
		'amount.wrapping_mul(by as i32)' '}' >unit.rs
	rustc --crate-type lib --emit obj -g -O -C relocation-model=static unit.rs
	build_kernel image x86_64 sample.c unit.S unit.o
	is_sound image
	mount_tree image
	same "$(probes func/routine/line/1/kprobe)" routine+1
	same "$(probes func/scale/kprobe)" 'scale+0 amount=%di:s32 by=%si:u8'
}
