#include "arch/arm_deeds.h"

#include "arch/arm_flags.h"

struct operand arm_source_at(uint32_t word, unsigned low, struct deeds *deeds)
{
	if (field(word, low + 3, low) == ARM_PC)
		deeds_forget(deeds, ARM_PC);
	return in_cell(field(word, low + 3, low));
}

static struct operand inverted(struct operand operand, struct deeds *deeds)
{
	if (operand.cell == NO_CELL)
		return constant(~operand.number);
	deeds_add(deeds, DEED_XOR, CELL_OTHER_SCRATCH, 32, operand, constant(-1));
	return in_cell(CELL_OTHER_SCRATCH);
}

/* "Equal" and "negative" by a result, and the other facts unknown. It uses the scratch cells. */
static void set_flags_by(unsigned result, struct deeds *deeds)
{
	deeds_add(deeds, DEED_COMPARE, CELL_SCRATCH, 32, in_cell(result), constant(0));
	deeds_forget(deeds, CELL_OTHER_SCRATCH);
	deeds_add(deeds, DEED_AND, CELL_OTHER_SCRATCH, 8, in_cell(CELL_OTHER_SCRATCH),
		  constant(FACT_BELOW | FACT_LESS));
	deeds_add(deeds, DEED_XOR, CELL_FLAGS, 8, in_cell(CELL_SCRATCH),
		  in_cell(CELL_OTHER_SCRATCH));
}

void arm_describe_data(enum opcode opcode, unsigned cell, struct operand left, struct operand right,
		       bool sets_flags, struct deeds *deeds)
{
	static const enum deed_kind kinds[] = {
		[AND] = DEED_AND, [EOR] = DEED_XOR,   [SUB] = DEED_SUBTRACT, [RSB] = DEED_SUBTRACT,
		[ADD] = DEED_ADD, [ADC] = DEED_OTHER, [SBC] = DEED_OTHER,    [RSC] = DEED_OTHER,
		[TST] = DEED_AND, [TEQ] = DEED_XOR,   [CMP] = DEED_SUBTRACT, [CMN] = DEED_ADD,
		[ORR] = DEED_OR,  [MOV] = DEED_COPY,  [BIC] = DEED_AND,	     [MVN] = DEED_COPY,
		[ORN] = DEED_OR,
	};
	enum deed_kind kind = kinds[opcode];
	unsigned result = opcode >= TST && opcode <= CMN ? CELL_SCRATCH : cell;

	if (opcode == BIC || opcode == MVN || opcode == ORN)
		right = inverted(right, deeds);
	if (kind == DEED_COPY || opcode == RSB) {
		struct operand first = right;

		right = opcode == RSB ? left : constant(0);
		left = first;
	}
	/* The flags change last, since the instruction's own condition goes by them. */
	bool compares = sets_flags && (kind == DEED_SUBTRACT || kind == DEED_ADD);
	unsigned facts = result == CELL_SCRATCH ? CELL_FLAGS : CELL_SCRATCH;

	if (compares && kind == DEED_ADD)
		arm_compare_sum(deeds, facts, 32, left, right);
	else if (compares)
		deeds_add(deeds, DEED_COMPARE, facts, 32, left, right);
	if (compares && facts == CELL_FLAGS)
		return;
	deeds_add(deeds, kind, result, 32, left, right);
	if (compares)
		deeds_copy(deeds, CELL_FLAGS, 64, in_cell(CELL_SCRATCH));
	else if (sets_flags && kind == DEED_OTHER)
		deeds_add(deeds, DEED_OTHER, CELL_FLAGS, 32, in_cell(result), in_cell(CELL_FLAGS));
	else if (sets_flags)
		set_flags_by(result, deeds);
}

void arm_describe_transfer(struct transfer transfer, struct access access, struct deeds *deeds)
{
	struct operand base = arm_source_at(access.base, 0, deeds);
	int64_t offset = access.goes_up ? transfer.distance : -transfer.distance;

	if (transfer.is_indexed)
		deeds_add(deeds, DEED_OTHER, CELL_SCRATCH, 32, base,
			  arm_source_at(access.index, 0, deeds));
	else
		deeds_add(deeds, DEED_ADD, CELL_SCRATCH, 32, base, constant(offset));
	deeds_copy(deeds, CELL_OTHER_SCRATCH, 32,
		   access.steps_first ? in_cell(CELL_SCRATCH) : base);
	for (unsigned i = 0; i <= transfer.is_pair; i++) {
		struct operand address = at_offset(CELL_OTHER_SCRATCH, 4 * (int64_t)i);
		unsigned cell = access.cells[i];

		if (transfer.is_load)
			deeds_add(deeds, DEED_LOAD, cell, transfer.bits, address, constant(0))
				->extension = transfer.extension;
		else
			deeds_add(deeds, DEED_STORE, NO_CELL, transfer.bits, address,
				  in_cell(cell));
	}
	if (access.moves_base)
		deeds_copy(deeds, base.cell, 32, in_cell(CELL_SCRATCH));
}

void arm_describe_multiple(uint32_t word, struct deeds *deeds)
{
	unsigned base = field(word, 19, 16);
	int64_t size = 4 * (int64_t)__builtin_popcount(field(word, 15, 0));
	bool goes_up = flag(word, 23);
	int64_t offset = (goes_up ? 0 : -size) + (flag(word, 24) == goes_up ? 4 : 0);

	deeds_copy(deeds, CELL_SCRATCH, 32, in_cell(base));
	for (unsigned cell = 0; cell <= ARM_PC; cell++) {
		if (!flag(word, cell))
			continue;
		if (flag(word, 20))
			deeds_add(deeds, DEED_LOAD, cell, 32, at_offset(CELL_SCRATCH, offset),
				  constant(0));
		else
			deeds_add(deeds, DEED_STORE, NO_CELL, 32, at_offset(CELL_SCRATCH, offset),
				  in_cell(cell));
		offset += 4;
	}
	if (flag(word, 21))
		deeds_add(deeds, DEED_ADD, base, 32, in_cell(CELL_SCRATCH),
			  constant(goes_up ? size : -size));
}

void arm_set_condition(uint32_t code, struct deeds *deeds)
{
	for (size_t i = 0; i < deeds->count; i++) {
		struct deed *deed = &deeds->items[i];

		if (deed->kind == DEED_STORE || deed->result < CELL_SCRATCH)
			deed->when = arm_condition(code);
	}
	deeds->moves_if = arm_condition(code);
}
