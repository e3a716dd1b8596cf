#!/usr/bin/env bats
# shellcheck disable=SC2016 # $retval and its kin belong to the kernel
# Kernels and modules that have BTF, and no DWARF.

load ../lib/helpers

NO_DWARF='has no DWARF'

# split NAME [PAHOLE_FLAG...]: from NAME, which has DWARF, makes NAME.btf and NAME.bare.
split() {
	need pahole eu-strip || return
	pahole "--btf_encode_detached=$1.btf" "${@:2}" "$1"
	eu-strip --strip-debug -o "$1.bare" "$1"
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_kernel full x86_64 btf/{types,namesakes}.c -- -w -fno-toplevel-reorder
	build_kernel other x86_64 sample.c
	gcc -O2 -g -fno-pic -nostdlib -r '-DNAME="tiny"' -o tiny "$FIXTURES/module/tiny.c"
	split full
	split other
	split tiny --btf_base=full.btf
	objcopy --add-section .BTF=full.btf full.bare vmlinux
	mkdir modules
	objcopy --add-section .BTF=tiny.btf tiny.bare modules/tiny.ko
}

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_FILE_TMPDIR" || return
}

teardown() { unmount_tree "$NO_DWARF"; }

# withheld FUNCTION PARAMETER REASON
withheld() {
	contains "$(awk -F '\t' -v name="$2" '$1 == name { print $3, $5; exit }' "$MNT/func/$1/vars")" "- $3"
}

@test "on each architecture, parameters and results are where the DWARF has them" {
	local arch flags images=()
	for arch in x86_64 i386 arm arm64 ppc ppc64 ppc64le s390x mips mipsel mips64 riscv64 \
		loongarch64 sh sparc64 parisc parisc64 arc; do
		[[ $arch == i386 ]] && flags=(-freg-struct-return) || flags=()
		images+=("$BATS_TEST_TMPDIR/$arch")
		build_kernel "${images[-1]}" "$arch" btf/calls.c -- -w "${flags[@]}"
	done
	run -0 "$ROOT/tests/long/btf" "${images[@]}"
	same "$(grep -Ec '^\| parameters \| [0-9]+ \| [0-9]+ \| (9[5-9]|100)\.' <<<"$output")" "${#images[@]}"
}

@test "what the DWARF cannot judge: a struct in registers, one that is split, and asmlinkage" {
	cd "$BATS_TEST_TMPDIR"
	build_kernel arm arm btf/calls.c -- -w
	build_kernel i386 i386 btf/calls.c -- -w -freg-struct-return
	split arm
	split i386
	mount_tree arm.bare btf=arm.btf
	same "$(fields func/takes_large/kprobe,b.three,b.four,c)" 'b_three=%r3:u32 b_four=+0(%sp):u32 c=+8(%sp):s32'
	unmount_tree "$NO_DWARF"
	mount_tree i386.bare btf=i386.btf
	same "$(fields func/{narrow,on_stack,variadic}/kprobe)" 'a=%ax:s8 b=%dx:s16 c=%cx:s32
a=+4(%sp):s32 b=+8(%sp):s32
a=+4(%sp):s32 b=+8(%sp):u32'
	withheld on_stack_unused a 'its code does not show whether the function is asmlinkage'
}

@test "members, casts, enumerators and results read as they do from DWARF" {
	local path
	mount_tree vmlinux
	contains "$(<"$MNT_LOG")" 'parameters and results from BTF'
	for path in kprobe vars vars,device return/vars return/kprobe,ret.name:string \
		'kprobe,device.level,device.counts[2],device.last.flags,((struct request *)device.private).size' \
		'filter,state == BROKEN || huge == FAR' vars,busy_time; do
		same "$(<"$MNT/func/find/$path")" "$("$PROBEFS" --cat full "func/find/$path")"
	done
	same "$(fields func/find/kprobe,device.level,state)" 'device_level=+8(%di):b3@1/8 state=%si:s32'
	contains "$(<"$MNT/func/find/why,sink")" "BTF has no type for 'sink'; read it as @sink:TYPE"
	contains "$(<"$MNT/func/submit/path/kprobe")" ':probe/submit__path'
}

@test "BTF that says of no enum or char that it is signed, as old pahole's, gives them signed" {
	cd "$BATS_TEST_TMPDIR"
	cat >signs.c <<-'END'
		enum below { LESS = -1, NONE };
		enum above { FIRST = 1, TOP = 0x80000000 };
		int signs(char c, signed char s, unsigned char u, enum below b, enum above a)
		{ return c + s + u + b + a; }
	END
	build_kernel signs x86_64 signs.c
	split signs --skip_encoding_btf_enum64
	# The word that describes a signed integer of 8 bits.
	python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().replace(
		b"\1\0\0\0\x08\0\0\1", b"\1\0\0\0\x08\0\0\0"))' <signs.btf >old.btf
	run -1 cmp -s signs.btf old.btf
	mount_tree signs.bare btf=old.btf
	same "$(fields func/signs/kprobe)" 'c=%di:s8 s=%si:s8 u=%dx:u8 b=%cx:s32 a=%r8:u32'
}

@test "what BTF cannot vouch for is withheld, with the reason" {
	mount_tree vmlinux
	withheld twin number 'several functions have this name'
	withheld shorter only 'the code takes more arguments than BTF gives it'
	# A newer pahole sorts the functions by name, and so leaves no such sign.
	if [[ $(pahole --version) < v1.26 ]]; then
		withheld apart first 'BTF lists it with the functions of another file'
		contains "$(<"$MNT/func/apart/return/vars")" 'the whole result register'
	fi
	same "$(fields func/takes_{odd,real}/kprobe)" $'before=%di:s32\nbefore=%di:s32'
	withheld takes_odd after "its place depends on how 'odd' is passed"
	contains "$(<"$MNT/query/vars/submit+4")" 'known only at the entry'
}

@test "a clone does not get its original's parameters, nor a static function of clang's" {
	cd "$BATS_TEST_TMPDIR"
	objcopy --redefine-sym submit=submit.constprop.0 --redefine-sym find=unknown \
		"$BATS_FILE_TMPDIR/vmlinux" clone
	mount_tree clone
	withheld submit request 'this is a clone'
	contains "$(<"$MNT/func/unknown/why")" 'BTF does not describe unknown'
	unmount_tree "$NO_DWARF"
	CC=clang-19 build_kernel clang x86_64 btf/{types,namesakes}.c -- -w
	split clang
	mount_tree clang.bare btf=clang.btf
	withheld cloned request 'clang may change how a static function is called'
	same "$(fields func/cloned/return/kprobe func/submit/kprobe)" $'\nrequest=%di:x64'
}

@test "a module's BTF continues its kernel's, whether or not the kernel has DWARF" {
	local path=func/tiny_submit/kprobe,request.flags,times expected='request_flags=+8(%di):s32 times=%si:s32'
	mount_tree vmlinux modules=modules
	same "$(fields "module/tiny/$path")" "$expected"
	contains "$("$PROBEFS" -o modules=modules,btf=full.btf --cat full "module/tiny/$path")" "$expected"
	contains "$("$PROBEFS" -o btf=full.btf --cat modules/tiny.ko "$path")" "$expected"
	run -0 "$PROBEFS" --ls modules/tiny.ko
	contains "$output" "its BTF continues its kernel's, which is not at hand"
	refused "does not continue this kernel's" -o btf=other.btf --ls modules/tiny.ko
}

@test "a module that only names the kernel's types finds them by those names" {
	mkdir "$BATS_TEST_TMPDIR/modules"
	objcopy --add-section .BTF.base=full.btf modules/tiny.ko "$BATS_TEST_TMPDIR/modules/tiny.ko"
	mount_tree full "modules=$BATS_TEST_TMPDIR/modules"
	same "$(fields module/tiny/func/tiny_submit/kprobe,request.flags)" 'request_flags=+8(%di):s32'
}

@test "btf= takes raw BTF or an ELF file, and refuses in one line what does not fit" {
	local given scratch=$BATS_TEST_TMPDIR
	for given in full.btf vmlinux; do
		contains "$("$PROBEFS" -o "btf=$given" --cat full.bare func/submit/kprobe)" request=%di:x64
	done
	head -c 100 full.btf >"$scratch/short"
	build_kernel "$scratch/i386" i386 btf/{types,namesakes}.c -- -w
	split "$scratch/i386"
	refused 'is of another build: the image lacks' -o btf=other.btf --ls full.bare
	refused 'is of another build: its build id' -o btf=vmlinux --ls other.bare
	refused 'is for another architecture' -o "btf=$scratch/i386.btf" --ls full.bare
	refused "is a module's" -o btf=tiny.btf --ls full.bare
	refused 'is truncated' -o "btf=$scratch/short" --ls full.bare
	refused 'does not begin as BTF does' -o "btf=$BATS_TEST_FILENAME" --ls full.bare
	refused 'holds no BTF' -o btf=full --ls full.bare
	refused 'is a program' -o btf=full.btf --ls "$PROBEFS"
	refused 'give the kernel as IMAGE, and this with -o btf=' --ls full.btf
}

@test "without any debug info, \$argN goes by the convention where the kernel lacks it" {
	cd "$BATS_TEST_TMPDIR"
	build_kernel mips mips btf/calls.c -- -w -g0 -DNO_TRACING
	mount_tree mips
	same "$(fields 'func/many/kprobe,$arg1,$arg4,$arg6:u32')" 'arg1=%r4:x32 arg4=%r7:x32 arg6=+20(%r29):u32'
	contains "$(<"$MNT/query/why/many+8 \$arg1")" "only at a function's entry"
	unmount_tree "$NO_DWARF|too few symbols"
}

@test "at an entry, a place that the DWARF names for after the prologue is withheld" {
	build_kernel "$BATS_TEST_TMPDIR/homes" x86_64 btf/homes.c
	mount_tree "$BATS_TEST_TMPDIR/homes"
	contains "$(<"$MNT/func/realigned/vars")" 'only the place that the function moves it to'
}
