/*
 * Which faults a kernel's kprobe code has. Their fixes went into stable and distributions' kernels
 * at different times, so the functions at fault are read for the constant that gives each away.
 */
#include "arch/x86.h"
#include "arch/x86_zydis.h"

enum {
	OPCODE_INT3 = 0xcc
};

typedef bool instruction_test_fn(const ZydisDecodedInstruction *is, uint64_t end, uint64_t wanted);

static bool has_instruction(const struct code *code, instruction_test_fn *test, uint64_t wanted)
{
	struct decoded decoded;

	for (size_t at = 0; run_zydis(code, at, true, &decoded); at += decoded.is.length) {
		if (test(&decoded.is, code->address + at + decoded.is.length, wanted))
			return true;
	}
	return false;
}

static bool adds(const ZydisDecodedInstruction *is, uint64_t end, uint64_t number)
{
	(void)end;
	return (is->mnemonic == ZYDIS_MNEMONIC_ADD && is->raw.imm[0].value.u == number) ||
	       (is->mnemonic == ZYDIS_MNEMONIC_LEA && (uint64_t)is->raw.disp.value == number);
}

static bool compares_with(const ZydisDecodedInstruction *is, uint64_t end, uint64_t byte)
{
	(void)end;
	return is->mnemonic == ZYDIS_MNEMONIC_CMP && (uint8_t)is->raw.imm[0].value.u == byte;
}

static bool goes_to(const ZydisDecodedInstruction *is, uint64_t end, uint64_t target)
{
	return is->raw.imm[0].is_relative && end + is->raw.imm[0].value.u == target;
}

/* The faulty return address is that behind the int3, less its one byte, plus five. */
static bool assumes_five_bytes(const struct code *emulator)
{
	return has_instruction(emulator, adds, 4) || has_instruction(emulator, adds, 5);
}

/* Since the fix, an int3 matters only if it is kgdb's. */
static uint32_t quirks_of_walk(const struct kernel_view *kernel, const struct code *prepare)
{
	struct code walk = kernel->function(kernel, "can_probe");
	uint64_t ask_kgdb = kernel->function(kernel, "kgdb_has_hit_break").address;
	uint64_t return_thunk = kernel->function(kernel, "__x86_return_thunk").address;

	if (!walk.size) /* inlined */
		walk = *prepare;
	if (kernel->version >= KERNEL_VERSION(6, 2) ||
	    !has_instruction(&walk, compares_with, OPCODE_INT3) ||
	    has_instruction(&walk, goes_to, ask_kgdb))
		return 0;
	return X86_STOPS_AT_INT3 |
	       (has_instruction(&walk, goes_to, return_thunk) ? X86_PADS_THUNK_JUMPS : 0);
}

/* Without the kernel's code, assume each fault that can crash a kernel of that version. */
static uint32_t quirks_of_version(uint32_t version)
{
	uint32_t quirks = X86_EMULATES | X86_MISMEASURES_DIRECT_CALLS;

	if (version < KERNEL_VERSION(5, 10))
		return 0;
	if (version < KERNEL_VERSION(6, 7))
		quirks |= X86_MISMEASURES_INDIRECT_CALLS;
	if (version < KERNEL_VERSION(6, 0))
		quirks |= X86_MISJUDGES_JLE;
	return quirks;
}

uint32_t x86_find_quirks(const struct kernel_view *kernel)
{
	struct code prepare = kernel->function(kernel, "arch_prepare_kprobe");

	if (!prepare.size)
		return quirks_of_version(kernel->version);
	uint32_t quirks = quirks_of_walk(kernel, &prepare);
	struct code direct = kernel->function(kernel, "kprobe_emulate_call");
	struct code indirect = kernel->function(kernel, "kprobe_emulate_call_indirect");

	if (!direct.size)
		return quirks;
	if (assumes_five_bytes(&direct))
		quirks |= X86_MISMEASURES_DIRECT_CALLS;
	if (assumes_five_bytes(&indirect))
		quirks |= X86_MISMEASURES_INDIRECT_CALLS;
	/* No constant shows this one, but it was fixed some months before the int3. */
	if (quirks & X86_STOPS_AT_INT3)
		quirks |= quirks_of_version(kernel->version) & X86_MISJUDGES_JLE;
	return quirks | X86_EMULATES;
}
