/* On 64 bits, the result of each 32-bit operation has its sign extended. */
#include "arch/describing.h"
#include "arch/mips.h"

#define MAKE_ROOM_FOR_PROFILER 0x27bdfff8u /* addiu $sp, $sp, -8 */

static struct operand source_at(uint32_t word, unsigned low)
{
	return field(word, low + 4, low) ? in_cell(field(word, low + 4, low)) : constant(0);
}

static unsigned result_at(uint32_t word, unsigned low)
{
	return field(word, low + 4, low) ?: CELL_OTHER_SCRATCH;
}

static struct operand address_of(uint32_t word)
{
	return at_offset(source_at(word, 21).cell, signed_field(word, 15, 0));
}

/* Registers and constants have the same row: add, addu, and then these. */
static void describe_logic(unsigned choice, unsigned result, unsigned bits, struct operand left,
			   struct operand right, struct deeds *deeds)
{
	static const enum deed_kind kinds[] = {DEED_AND, DEED_OR, DEED_XOR, DEED_OR};

	deeds_compute(deeds, kinds[choice], result, bits, left, right);
	if (choice == 3) /* nor */
		deeds_add(deeds, DEED_XOR, result, bits, in_cell(result), constant(-1));
}

static void describe_comparison(bool is_unsigned, unsigned result, unsigned bits,
				struct operand left, struct operand right, struct deeds *deeds)
{
	/* That a number is 0 tells more than that it is below 1. */
	if (is_unsigned && right.cell == NO_CELL && right.number == 1)
		deeds_test(deeds, result,
			   deeds_compare(deeds, bits, left, constant(0), FACT_EQUAL, false));
	else
		deeds_test(deeds, result,
			   deeds_compare(deeds, bits, left, right,
					 is_unsigned ? FACT_BELOW : FACT_LESS, false));
}

static bool describe_special(uint32_t word, unsigned bits, struct deeds *deeds)
{
	unsigned function = field(word, 5, 0);
	unsigned result = result_at(word, 11);
	struct operand left = source_at(word, 21);
	struct operand right = source_at(word, 16);
	struct condition when;

	switch (function) {
	case 0: /* sll, which by 0 extends a sign, or does nothing */
		if (field(word, 15, 11))
			deeds_add(deeds, field(word, 10, 6) ? DEED_OTHER : DEED_COPY, result, 32,
				  right, constant(0))
				->extension = EXTEND_SIGN;
		return true;
	case 2 ... 3: /* srl or rotr, sra */
		deeds_shift_right(deeds, result, 32, right, flag(word, 21) ? 0 : field(word, 10, 6),
				  function == 3, EXTEND_SIGN);
		return true;
	case 8 ... 9:
		deeds->target = left.cell;
		return true;
	case 10 ... 11: /* movz, movn */
		when = deeds_compare(deeds, bits, right, constant(0), FACT_EQUAL, function == 11);
		deeds_copy(deeds, result, bits, left)->when = when;
		return true;
	case 32 ... 35:
	case 44 ... 47:
		deeds_compute(deeds, flag(word, 1) ? DEED_SUBTRACT : DEED_ADD, result,
			      function < 44 ? 32 : 64, left, right)
			->extension = EXTEND_SIGN;
		return true;
	case 36 ... 39:
		describe_logic(function - 36, result, bits, left, right, deeds);
		return true;
	case 42 ... 43:
		describe_comparison(function == 43, result, bits, left, right, deeds);
		return true;
	default:
		return false;
	}
}

static void describe_branch(const struct code *code, uint32_t word, struct deeds *deeds)
{
	unsigned bits = 8U * code->word_size;
	unsigned opcode = word >> 26;
	unsigned second = field(word, 20, 16);
	struct operand left = source_at(word, 21);

	if (opcode == REGIMM) {
		if (matches(second, 0x0c, 0) && (left.cell != NO_CELL || !flag(second, 0)))
			deeds->moves_if = deeds_compare(deeds, bits, left, constant(0), FACT_LESS,
							flag(second, 0));
	} else if (!flag(opcode, 1)) {
		if (opcode != BEQ || field(word, 25, 21) != second)
			deeds->moves_if = deeds_compare(deeds, bits, left, source_at(word, 16),
							FACT_EQUAL, flag(opcode, 0));
	} else if (!second) {
		deeds->moves_if = deeds_compare(deeds, bits, left, constant(0),
						FACT_LESS | FACT_EQUAL, flag(opcode, 0));
	}
}

static bool describe_transfer(uint32_t word, struct deeds *deeds)
{
	unsigned opcode = word >> 26;
	unsigned size = flag(opcode, 4) ? 64 : 8 * (field(opcode, 1, 0) + 1);
	struct operand address = address_of(word);

	switch (opcode) {
	case 32 ... 33:
	case 35 ... 37:
	case 39:
	case 55:
		deeds_load(deeds, result_at(word, 16), size, address,
			   flag(opcode, 2) ? EXTEND_ZERO : EXTEND_SIGN);
		return true;
	case 40 ... 41:
	case 43:
	case 63:
		deeds_store(deeds, size, address, source_at(word, 16));
		return true;
	case 42:
	case 44 ... 46: /* to either side of an address that is not aligned */
		deeds_expose(deeds, at_offset(address.cell, address.number - 7));
		return true;
	case 56 ... 57:
	case 60 ... 61:
		deeds_expose(deeds, address);
		return false;
	default:
		return false;
	}
}

static bool describe(const struct code *code, uint32_t word, struct deeds *deeds)
{
	unsigned bits = 8U * code->word_size;
	unsigned opcode = word >> 26;
	unsigned result = result_at(word, 16);
	struct operand left = source_at(word, 21);
	struct operand number = constant(signed_field(word, 15, 0));

	switch (opcode) {
	case SPECIAL:
		return describe_special(word, bits, deeds);
	case REGIMM:
	case BEQ ... 7:
	case 20 ... 23:
		describe_branch(code, word, deeds);
		return false;
	case 9:
	case 25:
		deeds_compute(deeds, DEED_ADD, result, opcode == 9 ? 32 : 64, left, number)
			->extension = EXTEND_SIGN;
		return true;
	case 10 ... 11:
		describe_comparison(opcode == 11, result, bits, left, number, deeds);
		return true;
	case 12 ... 14:
		describe_logic(opcode - 12, result, bits, left, constant(field(word, 15, 0)),
			       deeds);
		return true;
	case 15: /* lui, or aui */
		deeds_compute(deeds, DEED_ADD, result, 32, left, constant(65536 * number.number))
			->extension = EXTEND_SIGN;
		return true;
	case SPECIAL3:
		if (!matches(word, 0x03e005ff, 0x00000420)) /* seb, seh */
			return false;
		deeds_copy(deeds, result_at(word, 11), 8U << flag(word, 9), source_at(word, 16))
			->extension = EXTEND_SIGN;
		return true;
	default:
		return describe_transfer(word, deeds);
	}
}

void mips_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	uint32_t word;
	uint32_t before = 0;

	if (!word_at(code, offset, &word))
		return;
	if (offset)
		word_at(code, offset - 4, &before);
	/* The profiler gives that room back, and without the profiler the kernel makes none. */
	if (word == MAKE_ROOM_FOR_PROFILER && offset && is_profiling_call(code, offset - 4) &&
	    (before >> 26 == JAL || is_register_jump(before) || !before)) {
		deeds->is_whole = true;
	} else if (is_likely_branch(before) && !is_release_6(code)) {
		if (flag(word, 31) && flag(word, 29)) /* a store that may be skipped */
			deeds_expose(deeds, at_offset(source_at(word, 21).cell,
						      signed_field(word, 15, 0) - 7));
	} else {
		/* The call of the profiler is not taken for one, so its `writes` must count. */
		deeds->is_whole = describe(code, word, deeds) && !is_register_jump(word);
	}
}
