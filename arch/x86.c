#include "arch/x86.h"

#include <ctype.h>
#include <string.h>

#include "arch/decoding.h"
#include "arch/x86_zydis.h"

enum {
	ENDBR_SIZE = 4
};

static uint64_t register_bit(const struct code *code, ZydisRegister part)
{
	uint16_t number = dwarf_number(code, part);

	return number == NO_REGISTER ? 0 : REGISTER(number);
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

bool x86_decode_anew(const struct code *code, size_t offset, struct decoded *decoded,
		     struct instruction *instruction)
{
	const ZydisDecodedInstruction *is = &decoded->is;

	if (!run_zydis(code, offset, false, decoded))
		return false;
	enum flow flow = flow_of(is);

	*instruction = (struct instruction){
		.length = is->length,
		.is_select = is->meta.category == ZYDIS_CATEGORY_CMOV ||
			     is->meta.category == ZYDIS_CATEGORY_SETCC ||
			     is->mnemonic == ZYDIS_MNEMONIC_SBB,
	};
	set_flow(instruction, flow,
		 flow == FLOW_JUMP && is->meta.category == ZYDIS_CATEGORY_COND_BR);
	if (instruction->writes != ALL_REGISTERS)
		instruction->writes = written_registers(code, decoded);
	if (is->raw.imm[0].is_relative)
		set_target(instruction, code, offset, is->length + is->raw.imm[0].value.s);
	return true;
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

/* "%eax", "%r8d" and "%sil" are parts of what the kernel calls ax, r8 and si. */
bool x86_rename_register(char *name, bool had_prefix)
{
	size_t length = strlen(name);

	if (length > 2 && isdigit((unsigned char)name[1]))
		name[1 + strspn(name + 1, "0123456789")] = '\0';
	else if (length == 3 && name[2] == 'l')
		name[2] = '\0';
	else if (length == 3)
		memmove(name, name + 1, length);
	else if (length == 2 && name[1] == 'l')
		name[1] = 'x';
	return had_prefix;
}
