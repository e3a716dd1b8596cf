/* The x86 instructions that a kernel takes no probe on, or gets wrong. */
#include <string.h>

#include "arch/decoding.h"
#include "arch/x86.h"
#include "arch/x86_zydis.h"

enum {
	OPCODE_ADD = 0x03,
	OPCODE_POP_SS = 0x17,
	OPCODE_MOVE_TO_SEGMENT = 0x8e,
	OPCODE_MOVE_TO_R10 = 0xba,
	OPCODE_RETURN = 0xc3,
	OPCODE_JUMP = 0xe9,
	OPCODE_INDIRECT = 0xff,
	CALL_SIZE = 5,
	SEGMENT_SS = 2,
	MOD_REGISTER = 3,
	UD2 = 0x0f0b,
};

const struct forbidden_text x86_forbidden_text[] = {FORBID_ENTRY_TEXT, FORBID_IRQENTRY_TEXT, {0}};
/* Since 6.3, since 5.13, and before. */
const struct alternative_layout x86_alternatives[] = {
	{14, 12, 13}, {12, 10, 11}, {13, 10, 11}, {0}};

static size_t length_at(const struct code *code, size_t offset)
{
	struct decoded decoded;
	uint32_t head = 0;

	if (run_zydis(code, offset, true, &decoded))
		return decoded.is.length;
	/* Newer than Zydis 4.0: lkgs, erets and eretu; wrmsrns. */
	fetch(code, offset, 4, true, &head);
	if (matches(head, 0xfffffff8, 0xf20f00f0) || matches(head, 0xfeffffff, 0xf20f01ca))
		return 4;
	return matches(head, 0xffffff00, 0x0f01c600) ? 3 : 0;
}

/* Clang's check of an indirect call is: mov $hash, %r10d; add -4(%reg), %r10d; je; ud2. */
static bool is_in_type_check(const struct code *code, size_t offset,
			     const ZydisDecodedInstruction *is)
{
	bool is_move = has_opcode(is, OPCODE_MOVE_TO_R10) && is->raw.rex.B;
	bool is_add = has_opcode(is, OPCODE_ADD) && is->raw.rex.R && is->raw.modrm.reg == 2;
	uint32_t trap;

	return (is_move || is_add) && fetch(code, offset + (is_move ? 12 : 6), 2, true, &trap) &&
	       trap == UD2;
}

/* A kernel that emulates transfers of control knows only the usual ones. */
static const char *emulation_refusal(const struct code *code, const ZydisDecodedInstruction *is)
{
	bool is_transfer =
		is->mnemonic == ZYDIS_MNEMONIC_CALL || is->mnemonic == ZYDIS_MNEMONIC_JMP;

	if (is_transfer && is->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return "a far call or jump";
	if (is_transfer && has_opcode(is, OPCODE_INDIRECT) &&
	    (is->raw.modrm.mod != MOD_REGISTER || is->address_width != 8 * code->word_size))
		return "a call or jump through memory";
	if (is->mnemonic == ZYDIS_MNEMONIC_IRET || is->mnemonic == ZYDIS_MNEMONIC_IRETD ||
	    is->mnemonic == ZYDIS_MNEMONIC_IRETQ)
		return REFUSED_EXCEPTION_RETURN;
	if (is->opcode_map == ZYDIS_OPCODE_MAP_0F && is->opcode == 0x01 &&
	    is->raw.modrm.mod == MOD_REGISTER && is->raw.modrm.reg == 0)
		return "a call into or out of a hypervisor";
	return NULL;
}

static bool loads_stack_segment(const ZydisDecodedInstruction *is)
{
	return has_opcode(is, OPCODE_POP_SS) ||
	       (has_opcode(is, OPCODE_MOVE_TO_SEGMENT) && is->raw.modrm.reg == SEGMENT_SS);
}

/* A module's jump to a thunk has no distance until it is loaded. */
static bool may_jump_to_thunk(const struct code *code, size_t offset,
			      const ZydisDecodedInstruction *is)
{
	int64_t distance = is->raw.imm[0].value.s;

	return has_opcode(is, OPCODE_JUMP) &&
	       (!distance || offset + is->length + (uint64_t)distance >= code->size);
}

static bool may_be_behind_int3(const struct code *code, size_t offset, uint32_t quirks)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;

	for (size_t at = 0; at < offset && run_zydis(code, at, true, &decoded); at += is->length) {
		if (is->mnemonic == ZYDIS_MNEMONIC_INT3 ||
		    (quirks & X86_PADS_THUNK_JUMPS && may_jump_to_thunk(code, at, is)))
			return true;
	}
	return false;
}

const char *x86_refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;
	const char *reason = boundary_refusal(code, offset, length_at);

	if (reason)
		return reason;
	if (!run_zydis(code, offset, false, &decoded))
		return REFUSED_UNKNOWN;
	if (is_trap(is) || is->mnemonic == ZYDIS_MNEMONIC_INT ||
	    is->mnemonic == ZYDIS_MNEMONIC_INTO)
		return REFUSED_TRAP;
	if (loads_stack_segment(is))
		return "a load of the stack segment";
	if (is->length == ZYDIS_MAX_INSTRUCTION_LENGTH)
		return "too long for the kernel to put a breakpoint behind its copy";
	if (is_in_type_check(code, offset, is))
		return "part of the type check of an indirect call";
	if (quirks & X86_STOPS_AT_INT3 && may_be_behind_int3(code, offset, quirks))
		return "behind an int3 or a return that may be padded with one";
	return quirks & X86_EMULATES ? emulation_refusal(code, is) : NULL;
}

static const char *emulation_hazard(const ZydisDecodedInstruction *is, uint32_t quirks)
{
	uint32_t mismeasures = has_opcode(is, OPCODE_CALL) ? X86_MISMEASURES_DIRECT_CALLS
							   : X86_MISMEASURES_INDIRECT_CALLS;

	switch (is->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		if (quirks & mismeasures && is->length != CALL_SIZE)
			return "a call that this kernel returns from to the wrong address";
		return NULL;
	case ZYDIS_MNEMONIC_JLE:
	case ZYDIS_MNEMONIC_JNLE:
		return quirks & X86_MISJUDGES_JLE ? "a jump whose condition this kernel gets wrong"
						  : NULL;
	case ZYDIS_MNEMONIC_LOOP:
	case ZYDIS_MNEMONIC_LOOPE:
	case ZYDIS_MNEMONIC_LOOPNE:
		return "a loop that the kernel runs once too often";
	case ZYDIS_MNEMONIC_RET:
		if (!has_opcode(is, OPCODE_RETURN))
			return "a return that takes more than an address from the stack";
		return NULL;
	default:
		return NULL;
	}
}

const char *x86_hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;

	if (code->is_program || !run_zydis(code, offset, true, &decoded))
		return NULL;
	if (is->mnemonic == ZYDIS_MNEMONIC_HLT || is->mnemonic == ZYDIS_MNEMONIC_MWAIT ||
	    is->mnemonic == ZYDIS_MNEMONIC_MWAITX)
		return "a wait for an interrupt, which a probe runs with interrupts off";
	return quirks & X86_EMULATES ? emulation_hazard(is, quirks) : NULL;
}

/* Segment loads, port accesses, traps and the like; then what 64-bit mode lacks. */
static bool is_unfit_for_uprobe(uint8_t opcode, const struct code *code)
{
	static const char anywhere[] = "\x07\x17\x1f\x6c\x6d\x6e\x6f\xcc\xcd\xce\xcf\xe4\xe5\xe6"
				       "\xe7\xec\xed\xee\xef\xf1\xf4\xfa\xfb";
	static const char in_long_mode[] =
		"\x06\x0e\x16\x1e\x27\x2f\x37\x3f\x60\x61\x62\x82\x9a\xd4\xd5\xd6\xea";

	return opcode &&
	       (strchr(anywhere, opcode) || (code->word_size == 8 && strchr(in_long_mode, opcode)));
}

/* Jumps, calls, returns, nop and popf, which a uprobe emulates or corrects. */
static bool is_emulated_by_uprobe(uint8_t opcode)
{
	return (opcode & 0xf0) == 0x70 ||
	       (opcode && strchr("\x90\x9a\x9d\xc2\xc3\xca\xcb\xe8\xe9\xea\xeb\xff", opcode));
}

const char *x86_uprobe_refusal(const struct code *code, size_t offset)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;
	const char *reason = boundary_refusal(code, offset, length_at);

	if (reason || !run_zydis(code, offset, false, &decoded))
		return reason ? reason : REFUSED_UNKNOWN;
	for (size_t i = 0; i < is->raw.prefix_count; i++) {
		if (strchr("\xf0\x26\x2e\x36\x3e", is->raw.prefixes[i].value))
			return "one with a lock or segment prefix";
		if (is->raw.prefixes[i].value == 0x66 && is->raw.imm[0].is_relative)
			return "a branch with a size prefix";
	}
	/* The kernel reads these by their last opcode byte, as if they had no other. */
	if (is->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	    (is_unfit_for_uprobe(is->opcode, code) || is_emulated_by_uprobe(is->opcode)))
		return "a vector instruction that the kernel mistakes for another";
	if (is_trap(is) || is->mnemonic == ZYDIS_MNEMONIC_INT)
		return REFUSED_TRAP;
	if (loads_stack_segment(is) ||
	    (is->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && is_unfit_for_uprobe(is->opcode, code)))
		return REFUSED_CPU_STATE;
	return NULL;
}
