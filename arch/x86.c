#include "arch/x86.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "arch/decoding.h"

enum {
	OPCODE_ADD = 0x03,
	OPCODE_POP_SS = 0x17,
	OPCODE_MOVE_TO_SEGMENT = 0x8e,
	OPCODE_MOVE_TO_R10 = 0xba,
	OPCODE_CALL = 0xe8,
	OPCODE_INDIRECT = 0xff,
	SEGMENT_SS = 2,
	MOD_REGISTER = 3,
	ENDBR_SIZE = 4,
	UD2 = 0x0f0b,
};

const struct forbidden_text x86_forbidden_text[] = {FORBID_ENTRY_TEXT, {0}};
/* Since 6.3, since 5.13, and before. */
const struct alternative_layout x86_alternatives[] = {
	{14, 12, 13}, {12, 10, 11}, {13, 10, 11}, {0}};

struct decoded {
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction is;
};

/* The minimal mode is faster, and gives only the length, the mnemonic and the raw fields. */
static bool run_zydis(const struct code *code, size_t offset, bool minimal, struct decoded *decoded)
{
	bool is_long = code->word_size == 8;

	if (offset >= code->size)
		return false;
	ZydisDecoderInit(&decoded->decoder,
			 is_long ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_long ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (minimal)
		ZydisDecoderEnableMode(&decoded->decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoded->decoder, &decoded->context,
							  code->bytes + offset, code->size - offset,
							  &decoded->is));
}

static uint64_t register_bit(const struct code *code, ZydisRegister part)
{
	/* DWARF follows the encoding's order on i386, but not on x86_64. */
	static const uint8_t dwarf_64[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return 0;
	unsigned number = whole - ZYDIS_REGISTER_RAX;

	return REGISTER(code->word_size == 8 ? dwarf_64[number] : number);
}

/* Firmware or a hypervisor may answer these, in any register. */
static bool may_leave_the_kernel(const ZydisDecodedInstruction *is)
{
	switch (is->meta.category) {
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_SGX:
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSTEM:
	case ZYDIS_CATEGORY_VTX:
		return true;
	default:
		return is->meta.isa_ext == ZYDIS_ISA_EXT_TDX;
	}
}

static uint64_t written_registers(const struct code *code, const struct decoded *decoded)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint8_t count = decoded->is.operand_count;
	bool is_string = decoded->is.meta.category == ZYDIS_CATEGORY_STRINGOP;
	uint64_t writes = 0;

	if (may_leave_the_kernel(&decoded->is) ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoded->decoder, &decoded->context,
						     &decoded->is, operands, count)))
		return ALL_REGISTERS;
	for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			writes |= register_bit(code, operand->reg.value);
		/* Zydis 4.0 does not list the pointers that cmps and scas advance. */
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && is_string)
			writes |= register_bit(code, operand->mem.base);
	}
	return writes;
}

static bool is_trap(const ZydisDecodedInstruction *is)
{
	return is->mnemonic == ZYDIS_MNEMONIC_UD0 || is->mnemonic == ZYDIS_MNEMONIC_UD1 ||
	       is->mnemonic == ZYDIS_MNEMONIC_UD2 || is->mnemonic == ZYDIS_MNEMONIC_INT1 ||
	       is->mnemonic == ZYDIS_MNEMONIC_INT3;
}

static enum flow flow_of(const ZydisDecodedInstruction *is)
{
	switch (is->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return is->raw.imm[0].is_relative ? FLOW_JUMP : FLOW_NEXT; /* not xend */
	case ZYDIS_CATEGORY_UNCOND_BR:
		return is->mnemonic == ZYDIS_MNEMONIC_JMP ? FLOW_JUMP : FLOW_NEXT; /* not xabort */
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_SYSRET:
		return FLOW_RETURN;
	default:
		return is_trap(is) ? FLOW_TRAP : FLOW_NEXT;
	}
}

bool x86_decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;

	if (!run_zydis(code, offset, false, &decoded))
		return false;
	enum flow flow = flow_of(is);

	*instruction = (struct instruction){.length = is->length};
	set_flow(instruction, flow,
		 flow == FLOW_JUMP && is->meta.category == ZYDIS_CATEGORY_COND_BR);
	if (instruction->writes != ALL_REGISTERS)
		instruction->writes = written_registers(code, &decoded);
	if (is->raw.imm[0].is_relative)
		set_target(instruction, code, offset, is->length + is->raw.imm[0].value.s);
	return true;
}

static bool has_opcode(const ZydisDecodedInstruction *is, uint8_t opcode)
{
	return is->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && is->opcode == opcode;
}

size_t x86_entry_padding(const struct code *code, size_t offset)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;
	size_t at = offset;

	for (; run_zydis(code, at, true, &decoded); at += is->length) {
		uint32_t first;
		bool follows_endbr =
			at == ENDBR_SIZE && fetch(code, 0, 3, true, &first) && first == 0xf30f1e;
		bool is_fentry = has_opcode(is, OPCODE_CALL) && (at == 0 || follows_endbr);

		if (!is_fentry && is->mnemonic != ZYDIS_MNEMONIC_NOP &&
		    is->mnemonic != ZYDIS_MNEMONIC_ENDBR32 &&
		    is->mnemonic != ZYDIS_MNEMONIC_ENDBR64)
			break;
	}
	return at - offset;
}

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

/* Since 5.13 the kernel emulates every transfer of control, and knows only the usual ones. */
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

const char *x86_refusal(const struct code *code, size_t offset, uint32_t kernel_version)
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
	if (is_older(kernel_version, 5, 13))
		return NULL;
	return emulation_refusal(code, is);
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
