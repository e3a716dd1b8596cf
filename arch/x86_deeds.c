#include "arch/decoding.h"
#include "arch/x86.h"
#include "arch/x86_zydis.h"

enum {
	CARRY = 1 << 0,
	ZERO = 1 << 6,
	SIGN = 1 << 7,
	OVERFLOW = 1 << 11,
};

struct reader {
	const struct code *code;
	const ZydisDecodedInstruction *is;
	const ZydisDecodedOperand *operands;
	struct deeds *deeds;
	unsigned word_bits;
	unsigned stack_pointer;
};

/* The low four bits of the opcode of each jcc, cmovcc and setcc. */
static struct condition condition_of(const ZydisDecodedInstruction *is)
{
	static const uint8_t facts[] = {
		0,
		FACT_BELOW,
		FACT_EQUAL,
		FACT_BELOW | FACT_EQUAL,
		FACT_NEGATIVE,
		0,
		FACT_LESS,
		FACT_LESS | FACT_EQUAL,
	};

	return when_any(CELL_FLAGS, facts[is->opcode >> 1 & 7], is->opcode & 1);
}

/* NO_CELL for all but the low part of a general register. */
static unsigned cell_of(const struct reader *reader, ZydisRegister part)
{
	uint16_t number = dwarf_number(reader->code, part);
	bool is_high_byte = part >= ZYDIS_REGISTER_AH && part <= ZYDIS_REGISTER_BH;

	return number == NO_REGISTER || is_high_byte ? NO_CELL : number;
}

static struct operand address_of(const struct reader *reader, const ZydisDecodedOperand *operand)
{
	unsigned base = cell_of(reader, operand->mem.base);
	bool is_flat = operand->mem.segment != ZYDIS_REGISTER_FS &&
		       operand->mem.segment != ZYDIS_REGISTER_GS;

	if (base != NO_CELL && !operand->mem.index && is_flat)
		return at_offset(base, operand->mem.disp.value);
	deeds_add(reader->deeds, DEED_OTHER, CELL_OTHER_SCRATCH, reader->word_bits, in_cell(base),
		  in_cell(cell_of(reader, operand->mem.index)));
	return at_offset(CELL_OTHER_SCRATCH, operand->mem.disp.value);
}

static struct operand read_operand(const struct reader *reader, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return constant(operand->imm.value.s);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		deeds_add(reader->deeds, DEED_LOAD, CELL_SCRATCH, operand->size,
			  address_of(reader, operand), constant(0));
	else if (cell_of(reader, operand->reg.value) == NO_CELL)
		deeds_forget(reader->deeds, CELL_SCRATCH);
	else
		return in_cell(cell_of(reader, operand->reg.value));
	return in_cell(CELL_SCRATCH);
}

/* Gives the first operand a result, and returns the cell that has it. */
static unsigned write_first(const struct reader *reader, enum deed_kind kind, struct operand left,
			    struct operand right)
{
	const ZydisDecodedOperand *first = reader->operands;
	bool is_stored = first->type == ZYDIS_OPERAND_TYPE_MEMORY;
	unsigned cell = is_stored ? CELL_SCRATCH : cell_of(reader, first->reg.value);

	deeds_add(reader->deeds, kind, cell, first->size, left, right)->extension =
		first->size < 32 ? EXTEND_UNKNOWN : EXTEND_ZERO;
	if (is_stored)
		deeds_add(reader->deeds, DEED_STORE, NO_CELL, first->size,
			  address_of(reader, first), in_cell(cell));
	return cell;
}

static void compare(const struct reader *reader, struct operand left, struct operand right)
{
	deeds_add(reader->deeds, DEED_COMPARE, CELL_FLAGS, reader->operands->size, left, right);
}

static void describe_arithmetic(const struct reader *reader, enum deed_kind kind)
{
	struct operand left = read_operand(reader, &reader->operands[0]);
	struct operand right = read_operand(reader, &reader->operands[1]);
	bool is_same = left.cell == right.cell && left.cell < GENERAL_CELLS;

	if (is_same && (kind == DEED_XOR || kind == DEED_SUBTRACT))
		left = right = constant(0), kind = DEED_COPY;
	if (kind == DEED_OR && right.cell == NO_CELL && right.number == -1)
		left = right, kind = DEED_COPY;
	if (kind == DEED_SUBTRACT)
		compare(reader, left, right);
	unsigned result = write_first(reader, kind, left, right);

	if (kind == DEED_ADD)
		deeds_forget(reader->deeds, CELL_FLAGS);
	else if (kind != DEED_SUBTRACT)
		compare(reader, in_cell(result), constant(0));
}

static void describe_test(const struct reader *reader)
{
	struct operand left = read_operand(reader, &reader->operands[0]);
	struct operand right = read_operand(reader, &reader->operands[1]);

	if (left.cell != right.cell || left.cell >= GENERAL_CELLS) {
		deeds_add(reader->deeds, DEED_AND, CELL_SCRATCH, reader->operands->size, left,
			  right);
		left = in_cell(CELL_SCRATCH);
	}
	compare(reader, left, constant(0));
}

static void describe_extension(const struct reader *reader, enum extension extension)
{
	struct operand source = read_operand(reader, &reader->operands[1]);

	deeds_copy(reader->deeds, CELL_SCRATCH, reader->operands[1].size, source)->extension =
		extension;
	write_first(reader, DEED_COPY, in_cell(CELL_SCRATCH), constant(0));
}

static void move_stack(const struct reader *reader, int64_t words)
{
	deeds_add(reader->deeds, DEED_ADD, reader->stack_pointer, reader->word_bits,
		  in_cell(reader->stack_pointer), constant(words * reader->code->word_size));
}

static void pop_into(const struct reader *reader, unsigned cell)
{
	deeds_add(reader->deeds, DEED_LOAD, cell, reader->word_bits, in_cell(reader->stack_pointer),
		  constant(0));
	move_stack(reader, 1);
}

static bool describe_stack(const struct reader *reader)
{
	const ZydisDecodedOperand *first = reader->operands;
	unsigned frame_pointer = cell_of(reader, ZYDIS_REGISTER_EBP);
	struct operand pushed;

	if (reader->is->operand_width != reader->word_bits)
		return false;
	switch (reader->is->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		pushed = read_operand(reader, first);
		deeds_add(reader->deeds, DEED_STORE, NO_CELL, reader->word_bits,
			  at_offset(reader->stack_pointer, -reader->code->word_size), pushed);
		move_stack(reader, -1);
		return true;
	case ZYDIS_MNEMONIC_POP:
		if (first->type != ZYDIS_OPERAND_TYPE_REGISTER)
			return false;
		pop_into(reader, cell_of(reader, first->reg.value));
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		deeds_copy(reader->deeds, reader->stack_pointer, reader->word_bits,
			   in_cell(frame_pointer));
		pop_into(reader, frame_pointer);
		return true;
	default:
		return false;
	}
}

static bool describe_data(const struct reader *reader)
{
	const ZydisDecodedOperand *first = reader->operands;
	const ZydisDecodedOperand *second = first + 1;
	struct operand operand;

	switch (reader->is->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		write_first(reader, DEED_COPY, read_operand(reader, second), constant(0));
		return true;
	case ZYDIS_MNEMONIC_MOVZX:
		describe_extension(reader, EXTEND_ZERO);
		return true;
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		describe_extension(reader, EXTEND_SIGN);
		return true;
	case ZYDIS_MNEMONIC_LEA:
		operand = address_of(reader, second);
		/* i386 pads with those that add nothing. */
		write_first(reader, operand.number ? DEED_ADD : DEED_COPY, in_cell(operand.cell),
			    constant(operand.number));
		return true;
	case ZYDIS_MNEMONIC_ADD:
		describe_arithmetic(reader, DEED_ADD);
		return true;
	case ZYDIS_MNEMONIC_SUB:
		describe_arithmetic(reader, DEED_SUBTRACT);
		return true;
	case ZYDIS_MNEMONIC_AND:
		describe_arithmetic(reader, DEED_AND);
		return true;
	case ZYDIS_MNEMONIC_OR:
		describe_arithmetic(reader, DEED_OR);
		return true;
	case ZYDIS_MNEMONIC_XOR:
		describe_arithmetic(reader, DEED_XOR);
		return true;
	case ZYDIS_MNEMONIC_NEG:
		operand = read_operand(reader, first);
		compare(reader, constant(0), operand);
		write_first(reader, DEED_SUBTRACT, constant(0), operand);
		return true;
	case ZYDIS_MNEMONIC_CMP:
		operand = read_operand(reader, first);
		compare(reader, operand, read_operand(reader, second));
		return true;
	case ZYDIS_MNEMONIC_TEST:
		describe_test(reader);
		return true;
	default:
		return describe_stack(reader);
	}
}

/* `sbb` of a register from itself makes a mask of the carry. */
static bool describe_selection(const struct reader *reader)
{
	const ZydisDecodedOperand *first = reader->operands;
	struct deeds *deeds = reader->deeds;
	struct operand source;

	if (reader->is->meta.category == ZYDIS_CATEGORY_CMOV) {
		source = read_operand(reader, first + 1);
		deeds_copy(deeds, CELL_OTHER_SCRATCH, 64, read_operand(reader, first));
		deeds_copy(deeds, CELL_OTHER_SCRATCH, 64, source)->when = condition_of(reader->is);
		write_first(reader, DEED_COPY, in_cell(CELL_OTHER_SCRATCH), constant(0));
		return true;
	}
	if (reader->is->meta.category == ZYDIS_CATEGORY_SETCC) {
		deeds_add(deeds, DEED_TEST, CELL_SCRATCH, 8, constant(0), constant(0))->tested =
			condition_of(reader->is);
		write_first(reader, DEED_COPY, in_cell(CELL_SCRATCH), constant(0));
		return true;
	}
	if (reader->is->mnemonic != ZYDIS_MNEMONIC_SBB || first->type != first[1].type ||
	    first->type != ZYDIS_OPERAND_TYPE_REGISTER || first->reg.value != first[1].reg.value)
		return false;
	deeds_add(deeds, DEED_TEST, CELL_SCRATCH, 8, constant(0), constant(0))->tested =
		when_any(CELL_FLAGS, FACT_BELOW, false);
	write_first(reader, DEED_SUBTRACT, constant(0), in_cell(CELL_SCRATCH));
	deeds_forget(deeds, CELL_FLAGS);
	return true;
}

static bool describe_transfer(const struct reader *reader)
{
	const ZydisDecodedInstruction *is = reader->is;
	bool is_jcc =
		(is->opcode & 0xf0) == (is->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80);

	switch (is->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		reader->deeds->moves_if =
			is_jcc ? condition_of(is) : when_any(CELL_FLAGS, 0, false);
		return is_jcc;
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_UNCOND_BR:
		if (reader->operands->type == ZYDIS_OPERAND_TYPE_REGISTER)
			reader->deeds->target =
				(uint8_t)cell_of(reader, reader->operands->reg.value);
		return is->mnemonic != ZYDIS_MNEMONIC_XABORT;
	default:
		return is->meta.category == ZYDIS_CATEGORY_RET ||
		       is->mnemonic == ZYDIS_MNEMONIC_NOP;
	}
}

static bool writes_other_register(const struct reader *reader)
{
	const ZydisDecodedOperand *first = reader->operands;

	return first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
	       cell_of(reader, first->reg.value) == NO_CELL;
}

void x86_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {0};
	struct decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;
	struct reader reader = {
		code,
		is,
		operands,
		deeds,
		8U * code->word_size,
		dwarf_number(code, ZYDIS_REGISTER_ESP),
	};

	if (!run_zydis(code, offset, false, &decoded) ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoded.decoder, &decoded.context, is,
						     operands, is->operand_count))) {
		deeds_forget(deeds, CELL_FLAGS);
		return;
	}
	deeds->is_whole = describe_transfer(&reader) ||
			  (!writes_other_register(&reader) &&
			   (describe_selection(&reader) || describe_data(&reader)));
	if (!deeds->is_whole && is->cpu_flags &&
	    is->cpu_flags->modified | is->cpu_flags->set_0 | is->cpu_flags->set_1 |
		    is->cpu_flags->undefined)
		deeds_forget(deeds, CELL_FLAGS);
}

uint8_t x86_facts(uint64_t flags, unsigned number)
{
	(void)number;
	return (flags & ZERO ? FACT_EQUAL : 0) | (flags & CARRY ? FACT_BELOW : 0) |
	       (!(flags & SIGN) != !(flags & OVERFLOW) ? FACT_LESS : 0) |
	       (flags & SIGN ? FACT_NEGATIVE : 0);
}

const struct thunk x86_thunks[] = {
	{"__x86_indirect_", THUNK_INDIRECT},
	{"__x86_return_thunk", THUNK_RETURNS},
	{"__fentry__", THUNK_KEEPS_ALL},
	{"__SCT__preempt_schedule", THUNK_KEEPS_ALL},
	{"preempt_schedule_thunk", THUNK_KEEPS_ALL},
	{"preempt_schedule_notrace_thunk", THUNK_KEEPS_ALL},
	{0},
};
