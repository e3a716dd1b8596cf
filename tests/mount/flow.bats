#!/usr/bin/env bats
# A function's flow graph, as tests/tools/flow prints it.

load ../lib/helpers

# blocks SYMBOL
blocks() {
	"$(dirname "$PROBEFS")/tests/tools/flow" "$BATS_TEST_TMPDIR/image" "$1"
}

# has_all_cases ARCH [FLAG...]
has_all_cases() {
	build_kernel "$BATS_TEST_TMPDIR/image" "$1" flow/ways.c -- "${@:2}"
	run -0 blocks chooses
	[[ $output != *unseen* ]] || fail "$*: $output"
	# In ARM code, the jump is also the check of the bounds. On mips a delay slot follows it.
	[[ $(awk '$2 ~ /jump|next/ && NF > 5 { print NF - 3 }' <<<"$output") == [67] ]] ||
		fail "$*: $output"
}

@test "a switch leads to each case in its table" {
	has_all_cases x86_64
	has_all_cases x86_64 -mcmodel=small -fpie -Wl,--defsym=KERNEL_BASE=0x100000
	has_all_cases i386
	has_all_cases arm
	has_all_cases arm -fpie
	has_all_cases arm-thumb
	has_all_cases arm64 --param=case-values-threshold=4
	has_all_cases s390x
	has_all_cases ppc64le
	has_all_cases mipsel
	has_all_cases riscv64
}

@test "ARM's tables of distances, unless the checked index has changed" {
	build_kernel "$BATS_TEST_TMPDIR/image" arm flow/distances.S
	contains "$(blocks bytes)" $'12-20 jump -> 28 32 40\n'
	contains "$(blocks halves)" $'12-20 jump -> 28 32 40\n'
	contains "$(blocks changed_index)" $'12-20 jump ->\n'
}

@test "where tables are not read, cases are reached by a way that is not seen" {
	build_kernel "$BATS_TEST_TMPDIR/image" sparc64 flow/ways.c
	(($(blocks chooses | grep -c unseen) >= 5))
}

@test "a call that does not return ends its path" {
	local arch
	for arch in x86_64 arm64 arm; do
		build_kernel "$BATS_TEST_TMPDIR/image" "$arch" flow/ways.c
		same "$(blocks checks | grep -c 'call ->$')" 2
	done
}

@test "a WARN goes on, and a BUG does not" {
	build_kernel "$BATS_TEST_TMPDIR/image" x86_64 flow/tables.c
	same "$(blocks traps | grep trap)" $'6-6 trap -> 8\n8-8 trap ->'
}

@test "a faulting access and patched code also lead to where their stubs go" {
	build_kernel "$BATS_TEST_TMPDIR/image" x86_64 flow/tables.c
	same "$(blocks faults | head -n 1)" '0-0 next -> 2 4'
	same "$(blocks is_patched | head -n 1)" '0-0 next -> 5 7'
}
