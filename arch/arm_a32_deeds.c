#include "arch/arm_deeds.h"

static struct operand second_source(uint32_t word, struct deeds *deeds)
{
	uint64_t doubled = (uint64_t)field(word, 7, 0) << 32 | field(word, 7, 0);

	if (flag(word, 25))
		return constant((int32_t)(uint32_t)(doubled >> 2 * field(word, 11, 8)));
	if (!field(word, 11, 4))
		return arm_source_at(word, 0, deeds);
	deeds_add(deeds, DEED_OTHER, CELL_OTHER_SCRATCH, 32, arm_source_at(word, 0, deeds),
		  constant(0));
	return in_cell(CELL_OTHER_SCRATCH);
}

static void describe_data(uint32_t word, struct deeds *deeds)
{
	struct operand left = arm_source_at(word, 16, deeds);

	arm_describe_data(field(word, 24, 21), field(word, 15, 12), left,
			  second_source(word, deeds), flag(word, 20), deeds);
}

static void describe_transfer(uint32_t word, struct transfer transfer, struct deeds *deeds)
{
	struct access access = {
		.base = field(word, 19, 16),
		.cells = {field(word, 15, 12), field(word, 15, 12) + 1},
		.index = field(word, 3, 0),
		.goes_up = flag(word, 23),
		.steps_first = flag(word, 24),
		.moves_base = !flag(word, 24) || flag(word, 21),
	};

	arm_describe_transfer(transfer, access, deeds);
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
	} else if (matches(word, 0x0db00000, 0x01200000) && field(word, 15, 12) == 15 &&
		   (flag(word, 25) || !flag(word, 7))) {
		deeds_forget(deeds, CELL_FLAGS);	    /* msr, or a hint */
	} else if (matches(word, 0x0fbf0fff, 0x010f0000)) { /* mrs */
		deeds_forget(deeds, result);
	} else if (matches(word, 0x0c000000, 0) && !matches(word, 0x01900000, 0x01000000)) {
		describe_data(word, deeds);
	} else if (matches(word, 0x0c000000, 0x04000000) &&
		   !matches(word, 0x02000010, 0x02000010)) {
		describe_transfer(word,
				  (struct transfer){flag(word, 20), false, flag(word, 25),
						    EXTEND_ZERO, flag(word, 22) ? 8 : 32,
						    field(word, 11, 0)},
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
