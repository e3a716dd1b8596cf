#include "arch/arm.h"
#include "arch/arm_flags.h"

enum opcode {
	AND, EOR, SUB, RSB, ADD, ADC, SBC, RSC, TST, TEQ, CMP, CMN, ORR, MOV, BIC, MVN,
};

/* The program counter is no cell: what is read from it is unknown, and what is written a jump. */
static struct operand source_at(uint32_t word, unsigned low, struct deeds *deeds)
{
	if (field(word, low + 3, low) == ARM_PC)
		deeds_forget(deeds, ARM_PC);
	return in_cell(field(word, low + 3, low));
}

static struct operand second_source(uint32_t word, struct deeds *deeds)
{
	uint64_t doubled = (uint64_t)field(word, 7, 0) << 32 | field(word, 7, 0);

	if (flag(word, 25))
		return constant((int32_t)(uint32_t)(doubled >> 2 * field(word, 11, 8)));
	if (!field(word, 11, 4))
		return source_at(word, 0, deeds);
	deeds_add(deeds, DEED_OTHER, CELL_OTHER_SCRATCH, 32, source_at(word, 0, deeds),
		    constant(0));
	return in_cell(CELL_OTHER_SCRATCH);
}

static struct operand inverted(struct operand operand, struct deeds *deeds)
{
	if (operand.cell == NO_CELL)
		return constant(~operand.number);
	deeds_add(deeds, DEED_XOR, CELL_OTHER_SCRATCH, 32, operand, constant(-1));
	return in_cell(CELL_OTHER_SCRATCH);
}

void arm_set_flags_by(unsigned result, struct deeds *deeds)
{
	deeds_add(deeds, DEED_COMPARE, CELL_SCRATCH, 32, in_cell(result), constant(0));
	deeds_forget(deeds, CELL_OTHER_SCRATCH);
	deeds_add(deeds, DEED_AND, CELL_OTHER_SCRATCH, 8, in_cell(CELL_OTHER_SCRATCH),
		    constant(FACT_BELOW | FACT_LESS));
	deeds_add(deeds, DEED_XOR, CELL_FLAGS, 8, in_cell(CELL_SCRATCH),
		    in_cell(CELL_OTHER_SCRATCH));
}

static void describe_data(uint32_t word, struct deeds *deeds)
{
	static const enum deed_kind kinds[] = {
		[AND] = DEED_AND,   [EOR] = DEED_XOR,	[SUB] = DEED_SUBTRACT, [RSB] = DEED_SUBTRACT,
		[ADD] = DEED_ADD,   [ADC] = DEED_OTHER, [SBC] = DEED_OTHER,    [RSC] = DEED_OTHER,
		[TST] = DEED_AND,   [TEQ] = DEED_XOR,	[CMP] = DEED_SUBTRACT, [CMN] = DEED_ADD,
		[ORR] = DEED_OR,    [MOV] = DEED_COPY,	[BIC] = DEED_AND,      [MVN] = DEED_COPY,
	};
	enum opcode opcode = field(word, 24, 21);
	enum deed_kind kind = kinds[opcode];
	unsigned result = opcode >= TST && opcode <= CMN ? CELL_SCRATCH : field(word, 15, 12);
	struct operand left = source_at(word, 16, deeds);
	struct operand right = second_source(word, deeds);
	bool sets_flags = flag(word, 20);

	if (opcode == BIC || opcode == MVN)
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
		arm_set_flags_by(result, deeds);
}

struct transfer {
	bool is_load;
	bool is_pair;
	bool is_indexed;
	enum extension extension;
	unsigned bits;
	int64_t distance;
};

static void describe_transfer(uint32_t word, struct transfer transfer, struct deeds *deeds)
{
	struct operand base = source_at(word, 16, deeds);
	int64_t offset = flag(word, 23) ? transfer.distance : -transfer.distance;

	if (transfer.is_indexed)
		deeds_add(deeds, DEED_OTHER, CELL_SCRATCH, 32, base, source_at(word, 0, deeds));
	else
		deeds_add(deeds, DEED_ADD, CELL_SCRATCH, 32, base, constant(offset));
	deeds_copy(deeds, CELL_OTHER_SCRATCH, 32, flag(word, 24) ? in_cell(CELL_SCRATCH) : base);
	for (unsigned i = 0; i <= transfer.is_pair; i++) {
		struct operand address = at_offset(CELL_OTHER_SCRATCH, 4 * (int64_t)i);
		unsigned cell = field(word, 15, 12) + i;

		if (transfer.is_load)
			deeds_add(deeds, DEED_LOAD, cell, transfer.bits, address, constant(0))
				->extension = transfer.extension;
		else
			deeds_add(deeds, DEED_STORE, NO_CELL, transfer.bits, address,
				    in_cell(cell));
	}
	if (!flag(word, 24) || flag(word, 21))
		deeds_copy(deeds, base.cell, 32, in_cell(CELL_SCRATCH));
}

static struct transfer odd_transfer(uint32_t word)
{
	bool is_pair = !flag(word, 20) && flag(word, 6);

	return (struct transfer){
		.is_load = is_pair ? !flag(word, 5) : flag(word, 20),
		.is_pair = is_pair,
		.is_indexed = !flag(word, 22),
		.extension = flag(word, 6) && !is_pair ? EXTEND_SIGN : EXTEND_ZERO,
		.bits = is_pair ? 32 : 8U << flag(word, 5),
		.distance = field(word, 11, 8) << 4 | field(word, 3, 0),
	};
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
			deeds_add(deeds, DEED_STORE, NO_CELL, 32,
				    at_offset(CELL_SCRATCH, offset), in_cell(cell));
		offset += 4;
	}
	if (flag(word, 21))
		deeds_add(deeds, DEED_ADD, base, 32, in_cell(CELL_SCRATCH),
			    constant(goes_up ? size : -size));
}

static bool describe(uint32_t word, struct deeds *deeds)
{
	unsigned result = field(word, 15, 12);

	if (matches(word, 0x0e000000, 0x0a000000)) /* b, bl */
		return true;
	if (matches(word, 0x0fffffd0, 0x012fff10)) { /* bx, blx */
		deeds->target = (uint8_t)field(word, 3, 0);
	} else if (matches(word, 0x0ff00000, 0x03000000)) { /* movw */
		deeds_copy(deeds, result, 32,
			     constant(field(word, 19, 16) << 12 | field(word, 11, 0)));
	} else if (matches(word, 0x0fff0fff, 0x034f0fff)) { /* movt, of a small negative number */
		deeds_copy(deeds, result, 16, in_cell(result));
		deeds_add(deeds, DEED_OR, result, 32, in_cell(result), constant(-0x10000));
	} else if (matches(word, 0x0faf0ff0, 0x06af0070)) { /* sxtb, uxth and their kin */
		deeds_copy(deeds, result, 8U << flag(word, 20), in_cell(field(word, 3, 0)))
			->extension = flag(word, 22) ? EXTEND_ZERO : EXTEND_SIGN;
	} else if (matches(word, 0x0e0000f0, 0x00000090)) { /* products and exclusives */
		if (!flag(word, 24) && flag(word, 20))
			deeds_forget(deeds, CELL_FLAGS);
		return false;
	} else if (matches(word, 0x0e000090, 0x00000090)) {
		describe_transfer(word, odd_transfer(word), deeds);
	} else if (matches(word, 0x0db00000, 0x01200000) && field(word, 15, 12) == 15) {
		deeds_forget(deeds, CELL_FLAGS); /* msr, or a hint */
	} else if (matches(word, 0x0fbf0fff, 0x010f0000)) { /* mrs */
		deeds_forget(deeds, result);
	} else if (matches(word, 0x0c000000, 0) && !matches(word, 0x01900000, 0x01000000)) {
		describe_data(word, deeds);
	} else if (matches(word, 0x0c000000, 0x04000000) && !matches(word, 0x02000010, 0x02000010)) {
		describe_transfer(word,
				  (struct transfer){flag(word, 20), false, flag(word, 25), EXTEND_ZERO,
						    flag(word, 22) ? 8 : 32, field(word, 11, 0)},
				  deeds);
	} else if (matches(word, 0x0e400000, 0x08000000)) {
		arm_describe_multiple(word, deeds);
	} else {
		if (matches(word, 0x0f10f010, 0x0e10f010)) /* mrc, to the flags */
			deeds_forget(deeds, CELL_FLAGS);
		return matches(word, 0x0f100010, 0x0e000010); /* mcr */
	}
	return true;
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

void a32_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	uint32_t word;

	if (!fetch_word(code, offset, arm_code_is_big_endian(code), &word))
		return;
	/* Barriers, preloads, cps and blx leave the registers and the flags alone. */
	if (field(word, 31, 28) == 15) {
		deeds->is_whole = field(word, 27, 26) < 2 || field(word, 27, 25) == 5;
		return;
	}
	deeds->is_whole = describe(word, deeds);
	arm_set_condition(field(word, 31, 28), deeds);
}
