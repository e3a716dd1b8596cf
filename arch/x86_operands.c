/* What x86's operands say: where an instruction stores, and which table a jump goes through. */
#include "arch/x86.h"
#include "arch/x86_zydis.h"

struct operation {
	struct decoded decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_operands(const struct code *code, size_t offset, struct operation *operation)
{
	struct decoded *decoded = &operation->decoded;

	return run_zydis(code, offset, false, decoded) &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoded->decoder, &decoded->context,
						       &decoded->is, operation->operands,
						       ZYDIS_MAX_OPERAND_COUNT));
}

bool x86_relative_address(const struct code *code, size_t offset, uint64_t *address)
{
	struct operation operation;
	const ZydisDecodedInstruction *is = &operation.decoded.is;

	if (!decode_operands(code, offset, &operation) || is->mnemonic != ZYDIS_MNEMONIC_LEA ||
	    operation.operands[1].mem.base != ZYDIS_REGISTER_RIP)
		return false;
	*address = code->address + offset + is->length +
		   (uint64_t)operation.operands[1].mem.disp.value;
	return true;
}

struct store x86_store_anew(const struct code *code, size_t offset)
{
	struct operation operation;
	const ZydisDecodedInstruction *is = &operation.decoded.is;

	if (!decode_operands(code, offset, &operation) ||
	    is->meta.category == ZYDIS_CATEGORY_SYSCALL ||
	    is->meta.category == ZYDIS_CATEGORY_INTERRUPT)
		return (struct store){.kind = STORE_ANYWHERE};
	for (size_t i = 0; i < is->operand_count; i++) {
		const ZydisDecodedOperand *operand = &operation.operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		struct store store = {STORE_AT_OFFSET, dwarf_number(code, operand->mem.base),
				      operand->size / 8, operand->mem.disp.value};

		if (is->mnemonic == ZYDIS_MNEMONIC_PUSH && i)
			store.offset = -(int64_t)store.size;
		else if (i || store.base == NO_REGISTER || operand->mem.index ||
			 is->meta.category == ZYDIS_CATEGORY_STRINGOP ||
			 is->attributes & ZYDIS_ATTRIB_HAS_SEGMENT)
			store.kind = STORE_ANYWHERE;
		return store;
	}
	return (struct store){.kind = STORE_NONE};
}

/* The nearest instruction of a kind, from `*at` on; if `result` is given, one that sets that. */
static bool find_before(const struct code *code, const struct lead_up *jump, size_t *at,
			ZydisMnemonic mnemonic, ZydisRegister result, struct operation *found)
{
	for (; *at < jump->count; ++*at) {
		if (decode_operands(code, jump->offsets[*at], found) &&
		    found->decoded.is.mnemonic == mnemonic &&
		    (!result || (found->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
				 found->operands[0].reg.value == result)))
			return true;
	}
	return false;
}

/* cmp $LAST, index; ja DEFAULT */
static uint32_t checked_count(const struct code *code, const struct lead_up *jump)
{
	struct operation check;
	size_t at = 1;

	size_t block_end = 1;

	/* What lies above an unconditional jump may be the check of another table. */
	find_before(code, jump, &block_end, ZYDIS_MNEMONIC_JMP, ZYDIS_REGISTER_NONE, &check);
	if (!find_before(code, jump, &at, ZYDIS_MNEMONIC_JNBE, ZYDIS_REGISTER_NONE, &check) ||
	    at > block_end ||
	    !find_before(code, jump, &at, ZYDIS_MNEMONIC_CMP, ZYDIS_REGISTER_NONE, &check) ||
	    check.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	    check.operands[1].imm.value.u >= UINT16_MAX)
		return 0;
	return (uint32_t)check.operands[1].imm.value.u + 1;
}

/* TABLE(, index, WORD) */
static bool is_table_of_pointers(const struct code *code, const ZydisDecodedOperand *operand,
				 struct jump_table *table)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base ||
	    operand->mem.scale != code->word_size)
		return false;
	table->address = (uint64_t)operand->mem.disp.value;
	table->entry_size = code->word_size;
	return true;
}

/* lea TABLE(%rip), base; movslq (base, index, 4), target; add base, target; jmp *target */
static bool is_table_of_distances(const struct code *code, const struct lead_up *jump,
				  ZydisRegister target, struct jump_table *table)
{
	struct operation step;
	const ZydisDecodedOperand *source = &step.operands[1];
	size_t at = 1;

	if (!find_before(code, jump, &at, ZYDIS_MNEMONIC_MOVSXD, target, &step) ||
	    source->type != ZYDIS_OPERAND_TYPE_MEMORY || source->mem.scale != 4 ||
	    !find_before(code, jump, &at, ZYDIS_MNEMONIC_LEA, source->mem.base, &step) ||
	    source->mem.base != ZYDIS_REGISTER_RIP)
		return false;
	table->address = table->base = code->address + jump->offsets[at] + step.decoded.is.length +
				       (uint64_t)source->mem.disp.value;
	table->entry_size = 4;
	table->is_signed = true;
	return true;
}

bool x86_jump_table(const struct code *code, const struct lead_up *jump, struct jump_table *table)
{
	struct operation step;
	size_t at = 1;

	*table = (struct jump_table){.count = checked_count(code, jump)};
	if (!decode_operands(code, jump->offsets[0], &step))
		return false;
	if (step.operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return is_table_of_pointers(code, &step.operands[0], table);
	ZydisRegister target = step.operands[0].reg.value;

	return is_table_of_distances(code, jump, target, table) ||
	       (find_before(code, jump, &at, ZYDIS_MNEMONIC_MOV, target, &step) &&
		is_table_of_pointers(code, &step.operands[1], table));
}
