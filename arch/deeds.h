/*
 * What an instruction does, in a few words that all architectures share. It is enough to follow a
 * value from register to register and through the stack, and to tell which way a branch goes. It
 * is not an emulator: whatever a port does not spell out simply becomes unknown.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A cell is a general register, by its DWARF number, or one of these. */
enum cell {
	GENERAL_CELLS = 32,
	CELL_FLAGS = GENERAL_CELLS,  /* powerpc has eight of them */
	CELL_CARRY = CELL_FLAGS + 8, /* where that is apart from them; it is set unless "below" */
	CELL_SCRATCH,
	CELL_OTHER_SCRATCH, /* neither lasts beyond its instruction */
	CELL_COUNT,
	NO_CELL = UINT8_MAX,
};

/* What a comparison leaves in a cell. */
enum fact {
	FACT_EQUAL = 1 << 0,
	FACT_BELOW = 1 << 1, /* as unsigned numbers */
	FACT_LESS = 1 << 2,
	FACT_NEGATIVE = 1 << 3, /* their difference is */
	ALL_FACTS = (1 << 4) - 1,
};

/* Holds if one of `facts` is in the cell, or with `is_negated` if none is. Zeroed, it always holds.
 */
struct condition {
	bool is_set;
	uint8_t cell;
	uint8_t facts; /* 0 for a condition that these cannot express */
	bool is_negated;
};

struct operand {
	uint8_t cell;	/* NO_CELL for a constant */
	int64_t number; /* that constant; in an address, the offset from the cell */
};

enum deed_kind {
	DEED_COPY, /* of `left` */
	DEED_ADD,  /* these five take `left` and `right` */
	DEED_SUBTRACT,
	DEED_AND,
	DEED_OR,
	DEED_XOR,
	DEED_COMPARE,	       /* gives facts */
	DEED_COMPARE_UNSIGNED, /* the same, where "less" means "below" */
	DEED_TEST,	       /* 1 if the condition `tested` holds, else 0 */
	DEED_LOAD,	       /* from the address `left` */
	DEED_STORE,	       /* of `right`, at the address `left`; it has no `result` */
	DEED_OTHER, /* something else, made of `left` and `right` as far as they are cells */
};

/* What becomes of the bits of a register above a narrow result. */
enum extension {
	EXTEND_ZERO,
	EXTEND_SIGN,
	EXTEND_UNKNOWN,
};

struct deed {
	enum deed_kind kind;
	uint8_t result; /* a cell */
	uint8_t bits;	/* that it works on: 8 to 64 */
	enum extension extension;
	struct operand left, right;
	struct condition tested;
	struct condition when;
};

enum {
	MAX_DEEDS = 20
};

struct deeds {
	struct deed items[MAX_DEEDS]; /* in order; a call's own work is not among them */
	size_t count;
	/*
	 * The deeds are all that it does. Else what `writes` and `store` say becomes unknown after
	 * them. Flags change only by a deed, in either case.
	 */
	bool is_whole;
	struct condition moves_if; /* of a jump, call or return; it is judged after the deeds */
	uint8_t target;		   /* the cell that has an indirect one's address, or NO_CELL */
};

static inline struct operand in_cell(unsigned cell)
{
	return (struct operand){(uint8_t)cell, 0};
}

static inline struct operand constant(int64_t number)
{
	return (struct operand){NO_CELL, number};
}

static inline struct operand at_offset(unsigned cell, int64_t offset)
{
	return (struct operand){(uint8_t)cell, offset};
}

static inline struct condition when_any(unsigned cell, unsigned facts, bool is_negated)
{
	return (struct condition){true, (uint8_t)cell, (uint8_t)facts, is_negated};
}

/* Returns the deed, for its rarer members to be set. */
static inline struct deed *deeds_add(struct deeds *deeds, enum deed_kind kind, unsigned result,
				     unsigned bits, struct operand left, struct operand right)
{
	struct deed *deed = &deeds->items[deeds->count++];

	*deed = (struct deed){kind, (uint8_t)result, (uint8_t)bits, .left = left, .right = right};
	return deed;
}

static inline struct deed *deeds_copy(struct deeds *deeds, unsigned result, unsigned bits,
				      struct operand source)
{
	return deeds_add(deeds, DEED_COPY, result, bits, source, constant(0));
}

static inline struct deed *deeds_forget(struct deeds *deeds, unsigned cell)
{
	return deeds_add(deeds, DEED_OTHER, cell, 64, constant(0), constant(0));
}
