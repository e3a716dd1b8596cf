#!/usr/bin/env bats
# shellcheck disable=SC2016 # $retval and its kin belong to the kernel
# Each architecture, on fixtures from Debian's cross compilers.

load ../lib/helpers

teardown() { unmount_tree 'can only be browsed'; }

#      fixture     `arch`      first two parameters, result, return address
ABIS='
	x86_64      x86_64      %di    %si    $retval +0(%sp)
	i386        i386        %ax    %dx    $retval +0(%sp)
	arm         arm         %r0    %r1    $retval %lr
	arm-thumb   arm         %r0    %r1    $retval %lr
	arm64       arm64       %x0    %x1    $retval %x30
	ppc         powerpc     %gpr3  %gpr4  %gpr3   %link
	ppc64       powerpc64   %gpr3  %gpr4  %gpr3   %link
	ppc64le     powerpc64   %gpr3  %gpr4  %gpr3   %link
	s390x       s390x       %r2    %r3    $retval %r14
	mips        mips        %r4    %r5    %r2     %r31
	mipsel      mips        %r4    %r5    %r2     %r31
	mips64      mips64      %r4    %r5    %r2     %r31
	riscv64     riscv64     %a0    %a1    $retval %ra
	loongarch64 loongarch64 %r4    %r5    $retval %r1
	sh          sh          %r4    %r5    $retval %pr
	sparc64     sparc64     %i0    %i1    $retval %i7
	parisc      parisc      %gr26  %gr25  $retval %gr2
	parisc64    parisc64    %gr26  %gr25  $retval %gr2
	arc         arc         %r0    %r1    $retval %blink'

# fetches IMAGE PATH...: the fetches in these files, without names and types.
fetches() {
	"$PROBEFS" -o machine=real --cat "$@" | cut -d ' ' -f 3- | sed -E 's/[a-z_]+=//g; s/:[a-z0-9]+//g' | tr '\n' ' '
}

@test "parameters, results and callers are in the kernel's own register names" {
	local fixture name first second result caller image=$BATS_TEST_TMPDIR/vmlinux
	while read -r fixture name first second result caller; do
		[[ $fixture ]] || continue
		build_kernel "$image" "$fixture" sample.c
		same "$fixture $("$PROBEFS" --cat "$image" arch)" "$fixture $name"
		same "$fixture $(fetches "$image" func/ksys_read/{kprobe\,fd\,buf,return/kprobe,kprobe\,%caller})" \
			"$fixture $first $second $result $caller "
	done <<<"$ABIS"
}

@test "a variable in the frame is found through the CFI, where libdw has no back end too" {
	local fixture pattern
	for fixture in mipsel:r29 mips64:r29 s390x:r15 loongarch64:r3 sh:r15 parisc:gr30 arc:sp; do
		build_kernel "$BATS_TEST_TMPDIR/${fixture%:*}" "${fixture%:*}" sample.c
		pattern="pos=[-+][0-9]+\(%(${fixture#*:}|r30|r22)\):s64"
		"$PROBEFS" --cat "$BATS_TEST_TMPDIR/${fixture%:*}" func/ksys_read/lines/kprobe,+pos |
			grep -Eq "$pattern" || fail "no $pattern for $fixture"
	done
}

@test "the blacklist's pointers lead to their functions, past a descriptor or a mode bit" {
	local fixture image=$BATS_TEST_TMPDIR/vmlinux
	while read -r fixture _; do
		[[ $fixture ]] || continue
		build_kernel "$image" "$fixture" verdicts/blacklist.c
		same "$fixture $("$PROBEFS" --cat "$image" func/{allowed,forbidden}/json |
			jq '.sites[0].verdict.rule == "blacklist"' | xargs)" "$fixture false true"
	done <<<"$ABIS"
}

@test "a struct that is passed by reference is withheld once a call may have taken its register" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' 'struct wide { int a, b, c, d; }; volatile int sink;' \
		'__attribute__((noipa)) void other(void) { sink = 0; }' \
		'void takes(long first, struct wide unused) {' 'other();' 'sink = 1;' '}' >wide.c
	build_kernel image s390x "$PWD/wide.c"
	same "$(fetches image func/takes/kprobe,unused.b)" '+4(%r3) '
	contains "$("$PROBEFS" --cat image func/takes/line/2/why,unused.b)" 'passed by reference'
}

@test "a result of two words is in the ABI's registers, or withheld where it comes back in memory" {
	local fixture halves
	while read -r fixture halves; do
		build_kernel "$BATS_TEST_TMPDIR/image" "$fixture" values/results.c
		same "$fixture $(fetches "$BATS_TEST_TMPDIR/image" func/wide/return/kprobe | xargs)" "$fixture $halves"
	done <<-'END'
		x86_64  %ax %dx
		i386    %ax %dx
		arm     %r0 %r1
		arm64   %x0 %x1
		ppc     %gpr4 %gpr3
		ppc64le %gpr3 %gpr4
		mips    %r3 %r2
		riscv64 %a0 %a1
		s390x
	END
}

@test "a hidden pointer to the result is not taken for the first parameter" {
	local fixture function
	for fixture in s390x:wide s390x:extended s390x:complex arm:complex x86_64:record; do
		function=${fixture#*:}
		build_kernel "$BATS_TEST_TMPDIR/image" "${fixture%:*}" values/results.c -- -fno-var-tracking
		same "$fixture $(fetches "$BATS_TEST_TMPDIR/image" "func/$function/kprobe" | xargs)" "$fixture "
		contains "$(fetches "$BATS_TEST_TMPDIR/image" func/real/kprobe)" %
	done
}

@test "a local entry point is where powerpc's probes go" {
	build_kernel "$BATS_TEST_TMPDIR/vmlinux" ppc64le sample.c
	mount_tree "$BATS_TEST_TMPDIR/vmlinux"
	same "$(probes func/ksys_read/kprobe,%none)" ksys_read+8
}

@test "csky has its bracketed names" {
	# Debian has no compiler for it, and arm passes the first parameters in the same numbers.
	build_kernel "$BATS_TEST_TMPDIR/vmlinux" arm sample.c
	printf '\xfc\x00' | dd of="$BATS_TEST_TMPDIR/vmlinux" bs=1 seek=18 conv=notrunc status=none
	mount_tree "$BATS_TEST_TMPDIR/vmlinux"
	same "$(<"$MNT/arch") $(fields func/ksys_read/kprobe,fd,'%regs[1]')" \
		'csky fd=%a0:u32 regs_1_=%regs[1]:x32'
}

@test "xtensa can be browsed, and has no probes" {
	build_kernel "$BATS_TEST_TMPDIR/vmlinux" xtensa sample.c
	mount_tree "$BATS_TEST_TMPDIR/vmlinux"
	same "$(cut -f 1,3 "$MNT/func/ksys_read/vars" | head -n 1)" $'fd\t%a2:u32'
	same "$(find "$MNT/func" -name kprobe)" ''
	contains "$(<"$MNT/func/ksys_read/why")" 'Linux has no kprobes on xtensa'
}

@test "on s390x, what QEMU cannot step is withheld in a kernel, unless the machine is real" {
	cd "$BATS_TEST_TMPDIR"
	build_kernel real s390x sample.c
	rules() { "$PROBEFS" "$@" func/vfs_read/lines/json | jq -r '.sites[].verdict.rule' | sort -u; }
	contains "$(rules --cat real)" emulator
	contains "$("$PROBEFS" --cat real func/vfs_read/lines/why)" '-o machine=real'
	same "$(rules -o machine=real --cat real)" null

	echo 'int negative(int n) { return n < 0 ? n : n + 1; }' >program.c
	s390x-linux-gnu-gcc -O2 -g -shared -nostdlib -o program program.c
	contains "$("$PROBEFS" --cat program func/negative/why)" '-o machine=emulated'
	same "$("$PROBEFS" -o machine=real --cat program func/negative/why | grep -c QEMU)" 0
	contains "$("$PROBEFS" -o machine=emulated --cat program func/negative/json)" QEMU
	refused "give 'real' or 'emulated'" -o machine=other --ls program
}

@test "lengths, branches and written registers agree with other decoders'" {
	local fixture image=$BATS_TEST_TMPDIR/vmlinux tools flags
	/usr/bin/python3 -c 'import capstone' || cannot_run 'python3-capstone is not installed'
	while read -r fixture _; do
		[[ $fixture ]] || continue
		[[ $fixture == arm64 ]] && flags=(-mno-outline-atomics) || flags=()
		build_kernel "$image" "$fixture" instructions.c sites/{entries,lines}.c values/types.c -- \
			-w -Wl,--allow-multiple-definition "${flags[@]}"
		read -ra tools < <("$LIB/build-kernel" --tools "$fixture")
		[[ ${tools[0]} == clang* ]] && tools=(llvm-objdump-19) || tools=("${tools[0]%gcc}objdump")
		"$LIB/check-decoder" "${PROBEFS%/*}/tests/tools/decode" "${tools[0]}" "$fixture" "$image" ||
			fail "on $fixture"
	done <<<"$ABIS"
}

@test "what the deeds of instructions make of two numbers is what the source does" {
	local fixture flag image=$BATS_TEST_TMPDIR/vmlinux
	for fixture in x86_64 i386:-Os arm arm-thumb arm64 ppc ppc64le:-mcpu=power9 s390x s390x:-march=z15 \
		mipsel mips64 riscv64:-march=rv64gc_zba_zbb; do
		IFS=: read -r fixture flag <<<"$fixture"
		build_kernel "$image" "$fixture" puzzles.c -- -w -fno-ipa-icf ${flag:+"$flag"}
		run "${PROBEFS%/*}/tests/tools/solve" "$image"
		((status == 0 && output >= 70)) || fail "on $fixture: $output"
	done
}
