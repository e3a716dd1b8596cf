/* Runs of deeds that several ports need. */
#pragma once

#include "arch/decoding.h"

static inline bool is_zero(struct operand operand)
{
	return operand.cell == NO_CELL && !operand.number;
}

/* Many ports spell a move as a sum with nothing. The origin of an error is sought through moves. */
static inline struct deed *deeds_compute(struct deeds *deeds, enum deed_kind kind, unsigned result,
					 unsigned bits, struct operand left, struct operand right)
{
	bool is_sum = kind == DEED_ADD || kind == DEED_OR || kind == DEED_XOR;

	if (is_sum && is_zero(left))
		return deeds_copy(deeds, result, bits, right);
	if ((is_sum && is_zero(right)) ||
	    (kind == DEED_OR && left.cell != NO_CELL && left.cell == right.cell))
		return deeds_copy(deeds, result, bits, left);
	return deeds_add(deeds, kind, result, bits, left, right);
}

static inline struct deed *deeds_load(struct deeds *deeds, unsigned result, unsigned bits,
				      struct operand address, enum extension extension)
{
	struct deed *deed = deeds_add(deeds, DEED_LOAD, result, bits, address, constant(0));

	deed->extension = extension;
	return deed;
}

static inline struct deed *deeds_store(struct deeds *deeds, unsigned bits, struct operand address,
				       struct operand value)
{
	return deeds_add(deeds, DEED_STORE, NO_CELL, bits, address, value);
}

/* For a store of any size: nothing from that address up is followed any more. */
static inline void deeds_expose(struct deeds *deeds, struct operand address)
{
	deeds_add(deeds, DEED_ADD, CELL_OTHER_SCRATCH, 64,
		  address.cell == NO_CELL ? constant(0) : in_cell(address.cell),
		  constant(address.number));
	deeds_add(deeds, DEED_OTHER, CELL_OTHER_SCRATCH, 64, in_cell(CELL_OTHER_SCRATCH),
		  constant(0));
}

/* For a port without flags. Returns the condition that one of `facts` holds. */
static inline struct condition deeds_compare(struct deeds *deeds, unsigned bits,
					     struct operand left, struct operand right,
					     unsigned facts, bool is_negated)
{
	deeds_add(deeds, DEED_COMPARE, CELL_SCRATCH, bits, left, right);
	return when_any(CELL_SCRATCH, facts, is_negated);
}

static inline void deeds_test(struct deeds *deeds, unsigned result, struct condition tested)
{
	deeds_add(deeds, DEED_TEST, result, 64, constant(0), constant(0))->tested = tested;
}

/* All ones if the condition holds, else 0. */
static inline struct deed *deeds_mask(struct deeds *deeds, unsigned result, unsigned bits,
				      struct condition tested)
{
	deeds_test(deeds, CELL_SCRATCH, tested);
	return deeds_add(deeds, DEED_SUBTRACT, result, bits, constant(0), in_cell(CELL_SCRATCH));
}

/* A shift to the right is followed only if it leaves nothing but the sign. */
static inline void deeds_shift_right(struct deeds *deeds, unsigned result, unsigned bits,
				     struct operand source, unsigned count, bool is_signed,
				     enum extension extension)
{
	if (count != bits - 1) {
		deeds_add(deeds, DEED_OTHER, result, bits, source, constant(0));
		return;
	}
	deeds_test(deeds, CELL_SCRATCH,
		   deeds_compare(deeds, bits, source, constant(0), FACT_LESS, false));
	deeds_compute(deeds, is_signed ? DEED_SUBTRACT : DEED_ADD, result, bits, constant(0),
		      in_cell(CELL_SCRATCH))
		->extension = extension;
}
