/* The flags and the conditions, which arm and arm64 have in common. */
#pragma once

#include "arch/decoding.h"

/* N, Z, C and V are bits 31 to 28. A carry means that nothing was borrowed. */
static inline uint8_t arm_facts(uint64_t flags, unsigned number)
{
	uint32_t word = (uint32_t)flags;

	(void)number;
	return (flag(word, 30) ? FACT_EQUAL : 0) | (flag(word, 29) ? 0 : FACT_BELOW) |
	       (flag(word, 31) != flag(word, 28) ? FACT_LESS : 0) |
	       (flag(word, 31) ? FACT_NEGATIVE : 0);
}

static inline struct condition arm_condition(uint32_t code)
{
	/* eq, cs, mi, vs, hi, ge and gt. The odd codes are their opposites. */
	static const struct {
		uint8_t facts;
		bool is_negated;
	} even[] = {
		{FACT_EQUAL, false},
		{FACT_BELOW, true},
		{FACT_NEGATIVE, false},
		{0, false},
		{FACT_BELOW | FACT_EQUAL, true},
		{FACT_LESS, true},
		{FACT_LESS | FACT_EQUAL, true},
	};

	if (code >= 14)
		return (struct condition){0};
	return when_any(CELL_FLAGS, even[code / 2].facts, even[code / 2].is_negated != (code & 1));
}

/* `cmn` compares with the negative of a constant, unless that is 0. */
static inline void arm_compare_sum(struct deeds *deeds, unsigned result, unsigned bits,
				   struct operand left, struct operand right)
{
	if (right.cell == NO_CELL && right.number)
		deeds_add(deeds, DEED_COMPARE, result, bits, left, constant(-right.number));
	else
		deeds_add(deeds, DEED_OTHER, result, bits, left, right);
}
