#include "arch/arm64_operands.h"
#include "arch/arm_flags.h"

enum {
	ZERO_OR_SP = 31
};

static unsigned bits_of(uint32_t word)
{
	return flag(word, 31) ? 64 : 32;
}

static struct operand source_at(uint32_t word, unsigned low)
{
	uint32_t number = field(word, low + 4, low);

	return number == ZERO_OR_SP ? constant(0) : in_cell(number);
}

/* What goes to the zero register is dropped. */
static unsigned result_at(uint32_t word, unsigned low)
{
	uint32_t number = field(word, low + 4, low);

	return number == ZERO_OR_SP ? CELL_SCRATCH : number;
}

static void describe_sum(uint32_t word, unsigned result, struct operand left, struct operand right,
			 struct deeds *deeds)
{
	bool subtracts = flag(word, 30);

	if (flag(word, 29) && subtracts)
		deeds_add(deeds, DEED_COMPARE, CELL_FLAGS, bits_of(word), left, right);
	else if (flag(word, 29))
		arm_compare_sum(deeds, CELL_FLAGS, bits_of(word), left, right);
	deeds_add(deeds, subtracts ? DEED_SUBTRACT : DEED_ADD, result, bits_of(word), left, right);
}

static void describe_logic(uint32_t word, unsigned result, struct operand right,
			   struct deeds *deeds)
{
	static const enum deed_kind kinds[] = {DEED_AND, DEED_OR, DEED_XOR, DEED_AND};
	enum deed_kind kind = kinds[field(word, 30, 29)];
	struct operand left = source_at(word, 5);

	if (kind == DEED_OR && left.cell == NO_CELL)
		deeds_copy(deeds, result, bits_of(word), right);
	else
		deeds_add(deeds, kind, result, bits_of(word), left, right);
	if (field(word, 30, 29) != 3)
		return;
	/* It clears the carry, as a borrow would. */
	deeds_add(deeds, DEED_COMPARE, CELL_FLAGS, bits_of(word), in_cell(result), constant(0));
	deeds_add(deeds, DEED_OR, CELL_FLAGS, 8, in_cell(CELL_FLAGS), constant(FACT_BELOW));
}

/* A run of ones, rotated within an element, which is repeated. */
static int64_t mask_of(uint32_t word)
{
	uint32_t shape = field(word, 22, 22) << 6 | (~field(word, 15, 10) & 0x3f);
	unsigned size = 1U << (31 - __builtin_clz(shape | 1));
	unsigned rotation = field(word, 21, 16) & (size - 1);
	uint64_t ones = UINT64_MAX >> (63 - (field(word, 15, 10) & (size - 1)));
	uint64_t element = rotation ? ones >> rotation | ones << (size - rotation) : ones;

	element &= UINT64_MAX >> (64 - size);
	for (; size < 64; size *= 2)
		element |= element << size;
	return (int64_t)element;
}

static bool describe_immediate(uint32_t word, struct deeds *deeds)
{
	uint32_t sp_or_result = field(word, 4, 0);

	if (matches(word, 0x1f800000, 0x11000000)) {
		describe_sum(word, flag(word, 29) ? result_at(word, 0) : sp_or_result,
			     in_cell(field(word, 9, 5)),
			     constant((int64_t)field(word, 21, 10) << (flag(word, 22) ? 12 : 0)),
			     deeds);
	} else if (matches(word, 0x1f800000, 0x12000000)) {
		describe_logic(word, field(word, 30, 29) == 3 ? result_at(word, 0) : sp_or_result,
			       constant(mask_of(word)), deeds);
	} else if (matches(word, 0x3f800000, 0x12800000)) { /* movn, movz */
		uint64_t value = (uint64_t)field(word, 20, 5) << 16 * field(word, 22, 21);

		deeds_copy(deeds, result_at(word, 0), bits_of(word),
			   constant((int64_t)(flag(word, 30) ? value : ~value)));
	} else if (matches(word, 0x3fbf1c00, 0x13001c00) && field(word, 15, 10) != 23 &&
		   field(word, 15, 10) < 32) { /* sxtb, uxth and their kin */
		deeds_copy(deeds, CELL_SCRATCH, field(word, 15, 10) + 1, source_at(word, 5))
			->extension = flag(word, 30) ? EXTEND_ZERO : EXTEND_SIGN;
		deeds_copy(deeds, result_at(word, 0), bits_of(word), in_cell(CELL_SCRATCH));
	} else if (matches(word, 0x1f000000, 0x13000000)) { /* other shifts and bitfields */
		deeds_add(deeds, DEED_OTHER, result_at(word, 0), bits_of(word), source_at(word, 5),
			  constant(0));
	} else {
		return false;
	}
	return true;
}

/* The second source, unless it is shifted or extended. */
static struct operand second_source(uint32_t word, bool is_plain, struct deeds *deeds)
{
	if (is_plain)
		return source_at(word, 16);
	deeds_add(deeds, DEED_OTHER, CELL_OTHER_SCRATCH, 64, source_at(word, 16), constant(0));
	return in_cell(CELL_OTHER_SCRATCH);
}

/* csel, csinc, csinv and csneg. */
static void describe_select(uint32_t word, struct deeds *deeds)
{
	struct operand other = source_at(word, 16);
	unsigned bits = bits_of(word);

	if (flag(word, 30) && flag(word, 10))
		deeds_add(deeds, DEED_SUBTRACT, CELL_SCRATCH, bits, constant(0), other);
	else if (flag(word, 30))
		deeds_add(deeds, DEED_XOR, CELL_SCRATCH, bits, other, constant(-1));
	else
		deeds_add(deeds, DEED_ADD, CELL_SCRATCH, bits, other, constant(flag(word, 10)));
	deeds_copy(deeds, CELL_SCRATCH, bits, source_at(word, 5))->when =
		arm_condition(field(word, 15, 12));
	deeds_copy(deeds, result_at(word, 0), 64, in_cell(CELL_SCRATCH));
}

/* ccmp and ccmn. */
static void describe_conditional_compare(uint32_t word, struct deeds *deeds)
{
	struct operand right = flag(word, 11) ? constant(field(word, 20, 16)) : source_at(word, 16);

	if (flag(word, 30))
		deeds_add(deeds, DEED_COMPARE, CELL_OTHER_SCRATCH, bits_of(word),
			  source_at(word, 5), right);
	else
		arm_compare_sum(deeds, CELL_OTHER_SCRATCH, bits_of(word), source_at(word, 5),
				right);
	deeds_copy(deeds, CELL_SCRATCH, 64, constant(arm_facts(field(word, 3, 0) << 28, 0)));
	deeds_copy(deeds, CELL_SCRATCH, 64, in_cell(CELL_OTHER_SCRATCH))->when =
		arm_condition(field(word, 15, 12));
	deeds_copy(deeds, CELL_FLAGS, 64, in_cell(CELL_SCRATCH));
}

static bool describe_arithmetic(uint32_t word, struct deeds *deeds)
{
	bool is_unshifted = !field(word, 15, 10);

	if (matches(word, 0x1f000000, 0x0a000000)) {
		struct operand right = second_source(word, is_unshifted, deeds);

		if (flag(word, 21)) {
			deeds_add(deeds, DEED_XOR, CELL_OTHER_SCRATCH, 64, right, constant(-1));
			right = in_cell(CELL_OTHER_SCRATCH);
		}
		describe_logic(word, result_at(word, 0), right, deeds);
	} else if (matches(word, 0x1f200000, 0x0b000000)) {
		describe_sum(word, result_at(word, 0), source_at(word, 5),
			     second_source(word, is_unshifted, deeds), deeds);
	} else if (matches(word, 0x1f200000, 0x0b200000)) {
		describe_sum(word, flag(word, 29) ? result_at(word, 0) : field(word, 4, 0),
			     in_cell(field(word, 9, 5)), second_source(word, false, deeds), deeds);
	} else if (matches(word, 0x3fe00800, 0x1a800000)) {
		describe_select(word, deeds);
	} else if (matches(word, 0x3fe00410, 0x3a400000)) {
		describe_conditional_compare(word, deeds);
	} else {
		if (flag(word, 29))
			deeds_forget(deeds, CELL_FLAGS);
		return false;
	}
	return true;
}

/* `kind` is 0 for a store, 1 for a load, and 2 or 3 for one that extends the sign to 64 or 32. */
static void transfer(uint32_t word, unsigned low, unsigned kind, unsigned bits,
		     struct operand address, struct deeds *deeds)
{
	if (!kind) {
		deeds_add(deeds, DEED_STORE, NO_CELL, bits, address, source_at(word, low));
		return;
	}
	unsigned result = result_at(word, low);

	deeds_add(deeds, DEED_LOAD, result, bits, address, constant(0))->extension =
		kind == 1 ? EXTEND_ZERO : EXTEND_SIGN;
	if (kind == 3)
		deeds_copy(deeds, result, 32, in_cell(result));
}

static void move_base(uint32_t word, int64_t offset, struct deeds *deeds)
{
	deeds_add(deeds, DEED_ADD, field(word, 9, 5), 64, in_cell(field(word, 9, 5)),
		  constant(offset));
}

static bool describe_memory(uint32_t word, struct deeds *deeds)
{
	unsigned base = field(word, 9, 5);
	unsigned size = 1U << field(word, 31, 30);
	unsigned kind = field(word, 23, 22);

	if (matches(word, 0x7e000000, 0x28000000)) { /* a pair */
		int64_t step = bits_of(word) / 8;
		int64_t offset = signed_field(word, 21, 15) * step;
		int64_t first = field(word, 24, 23) == 1 ? 0 : offset;

		/* The first load may overwrite the base. */
		deeds_copy(deeds, CELL_OTHER_SCRATCH, 64, in_cell(base));
		for (unsigned i = 0; i < 2; i++)
			transfer(word, 10 * i, flag(word, 22), bits_of(word),
				 at_offset(CELL_OTHER_SCRATCH, first + i * step), deeds);
		if (flag(word, 23))
			move_base(word, offset, deeds);
		return true;
	}
	if (size == 8 && kind >= 2) /* a prefetch, or no plain access */
		return false;
	if (matches(word, 0x3f000000, 0x39000000)) {
		transfer(word, 0, kind, 8 * size,
			 at_offset(base, (int64_t)field(word, 21, 10) * size), deeds);
	} else if (matches(word, 0x3f200000, 0x38000000)) {
		int64_t offset = signed_field(word, 20, 12);

		transfer(word, 0, kind, 8 * size,
			 at_offset(base, field(word, 11, 10) == 1 ? 0 : offset), deeds);
		if (flag(word, 10))
			move_base(word, offset, deeds);
	} else if (matches(word, 0x3f200c00, 0x38200800)) {
		deeds_add(deeds, DEED_OTHER, CELL_OTHER_SCRATCH, 64, in_cell(base),
			  source_at(word, 16));
		transfer(word, 0, kind, 8 * size, in_cell(CELL_OTHER_SCRATCH), deeds);
	} else if (matches(word, 0x3f000000, 0x08000000) || matches(word, 0x3f200c00, 0x38200000)) {
		/* Exclusives and atomics name all the registers that they write. */
		deeds_add(deeds, DEED_OTHER, CELL_OTHER_SCRATCH, 64, in_cell(base), constant(0));
		deeds_add(deeds, DEED_STORE, NO_CELL, 64, in_cell(CELL_OTHER_SCRATCH),
			  source_at(word, 0));
		for (unsigned low = 0; low <= 16; low += low ? 6 : 10)
			deeds_forget(deeds, result_at(word, low));
		return !matches(word, 0xbfa07c00, 0x08207c00); /* casp writes one more */
	} else {
		return false;
	}
	return true;
}

static bool describe_control(uint32_t word, struct deeds *deeds)
{
	if (matches(word, 0xff000000, 0x54000000)) {
		deeds->moves_if = arm_condition(field(word, 3, 0));
	} else if (matches(word, 0x7c000000, 0x34000000)) { /* cbz, tbz */
		struct operand tested = source_at(word, 0);
		uint64_t bit = UINT64_C(1) << (field(word, 31, 31) << 5 | field(word, 23, 19));

		if (flag(word, 25)) {
			deeds_add(deeds, DEED_AND, CELL_SCRATCH, 64, tested,
				  constant((int64_t)bit));
			tested = in_cell(CELL_SCRATCH);
		}
		deeds_add(deeds, DEED_COMPARE, CELL_SCRATCH, bits_of(word), tested, constant(0));
		deeds->moves_if = when_any(CELL_SCRATCH, FACT_EQUAL, flag(word, 24));
	} else if (matches(word, 0xfe000000, 0xd6000000)) {
		deeds->target = (uint8_t)field(word, 9, 5);
	} else if (matches(word, 0xfff00000, 0xd5100000) || matches(word, 0xfff8f01f, 0xd500401f)) {
		deeds_forget(deeds, CELL_FLAGS); /* msr writes no general register */
	} else {
		return matches(word, 0x7c000000, 0x14000000) ||
		       matches(word, 0xffffff1f, 0xd503201f) || /* yield, wfe and their kin */
		       matches(word, 0xfffffe9f, 0xd503229f);	/* csdb */
	}
	return true;
}

void arm64_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	uint32_t word;

	if (!fetch_word(code, offset, false, &word))
		return;
	if (matches(word, 0x1c000000, 0x10000000))
		deeds->is_whole = describe_immediate(word, deeds);
	else if (matches(word, 0x0e000000, 0x0a000000))
		deeds->is_whole = describe_arithmetic(word, deeds);
	else if (matches(word, 0x0a000000, 0x08000000))
		deeds->is_whole = describe_memory(word, deeds);
	else if (matches(word, 0x1c000000, 0x14000000))
		deeds->is_whole = describe_control(word, deeds);
	else
		deeds_forget(deeds, CELL_FLAGS);
}
