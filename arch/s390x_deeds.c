/*
 * No probe can read the condition code, and a branch names the codes that it takes, whatever has
 * set them. So the flag cell holds the code itself: "equal" stands for 0, "less" for 1, "negative"
 * for 3, and the lack of all three for 2.
 *
 * An operation on 32 bits leaves the upper half of its register alone. That is taken as unknown.
 */
#include "arch/describing.h"
#include "arch/s390x.h"

enum {
	CODE_0 = FACT_EQUAL,
	CODE_1 = FACT_LESS,
	CODE_3 = FACT_NEGATIVE,
	LONGEST_CLEARING = 64, /* bytes */
};

/* Where the operands are. The names are those of the Principles of Operation. */
enum form {
	RR,
	RRE,
	RRF, /* the result has a register of its own, as in RIE and RSY */
	RI,
	RIL,
	RIE,
	RSY,	  /* the second operand is only a count */
	RX,	  /* the second operand is in memory; RXY too */
	RELATIVE, /* the same, at a distance from the instruction */
	SI,	  /* the first is in memory, and the second is a byte; SIY too */
	SIL,
};

enum action {
	MOVE,
	ADD,
	SUBTRACT,
	AND,
	OR,
	XOR,
	COMPARE,
	COMPARE_LOGICAL,
	MOVE_AND_TEST,
	NEGATE,
	STORE,
	ADDRESS,
	QUIET, /* something else, which leaves the condition code alone */
};

struct row {
	uint16_t opcode;
	uint8_t form;
	uint8_t action;
	uint8_t bits;
	int8_t source_bits; /* of the second operand; negative if its sign is extended */
};

/* clang-format off */
static const struct row rows[] = {
	/* lr, lgr, and their kin that extend */
	{0x1800, RR, MOVE, 32, 32}, {0xb904, RRE, MOVE, 64, 64}, {0xb914, RRE, MOVE, 64, -32},
	{0xb916, RRE, MOVE, 64, 32}, {0xb906, RRE, MOVE, 64, -8}, {0xb907, RRE, MOVE, 64, -16},
	{0xb926, RRE, MOVE, 32, -8}, {0xb927, RRE, MOVE, 32, -16}, {0xb984, RRE, MOVE, 64, 8},
	{0xb985, RRE, MOVE, 64, 16}, {0xb994, RRE, MOVE, 32, 8}, {0xb995, RRE, MOVE, 32, 16},
	/* lhi, lghi, lgfi, iilf, llilf, llill */
	{0xa708, RI, MOVE, 32, -16}, {0xa709, RI, MOVE, 64, -16}, {0xc001, RIL, MOVE, 64, -32},
	{0xc009, RIL, MOVE, 32, 32}, {0xc00f, RIL, MOVE, 64, 32}, {0xa50f, RI, MOVE, 64, 16},
	/* loads */
	{0x4800, RX, MOVE, 32, -16}, {0x5800, RX, MOVE, 32, 32}, {0xe304, RX, MOVE, 64, 64},
	{0xe314, RX, MOVE, 64, -32}, {0xe315, RX, MOVE, 64, -16}, {0xe316, RX, MOVE, 64, 32},
	{0xe358, RX, MOVE, 32, 32}, {0xe376, RX, MOVE, 32, -8}, {0xe377, RX, MOVE, 64, -8},
	{0xe378, RX, MOVE, 32, -16}, {0xe390, RX, MOVE, 64, 8}, {0xe391, RX, MOVE, 64, 16},
	{0xe394, RX, MOVE, 32, 8}, {0xe395, RX, MOVE, 32, 16},
	{0xc408, RELATIVE, MOVE, 64, 64}, {0xc40c, RELATIVE, MOVE, 64, -32},
	{0xc40d, RELATIVE, MOVE, 32, 32}, {0xc40e, RELATIVE, MOVE, 64, 32},
	/* stores; mvi, mviy, mvhhi, mvghi, mvhi */
	{0x4000, RX, STORE, 16, 16}, {0x4200, RX, STORE, 8, 8}, {0x5000, RX, STORE, 32, 32},
	{0xe324, RX, STORE, 64, 64}, {0xe350, RX, STORE, 32, 32}, {0xe370, RX, STORE, 16, 16},
	{0xe372, RX, STORE, 8, 8}, {0xc407, RELATIVE, STORE, 16, 16},
	{0xc40b, RELATIVE, STORE, 64, 64}, {0xc40f, RELATIVE, STORE, 32, 32},
	{0x9200, SI, MOVE, 8, 8}, {0xeb52, SI, MOVE, 8, 8}, {0xe544, SIL, MOVE, 16, -16},
	{0xe548, SIL, MOVE, 64, -16}, {0xe54c, SIL, MOVE, 32, -16},
	/* la, lay */
	{0x4100, RX, ADDRESS, 64, 64}, {0xe371, RX, ADDRESS, 64, 64},
	/* ltr, ltgr, ltgfr, ltg, lt, ltgf */
	{0x1200, RR, MOVE_AND_TEST, 32, 32}, {0xb902, RRE, MOVE_AND_TEST, 64, 64},
	{0xb912, RRE, MOVE_AND_TEST, 64, -32}, {0xe302, RX, MOVE_AND_TEST, 64, 64},
	{0xe312, RX, MOVE_AND_TEST, 32, 32}, {0xe332, RX, MOVE_AND_TEST, 64, -32},
	/* lcr, lcgr, lcgfr */
	{0x1300, RR, NEGATE, 32, 32}, {0xb903, RRE, NEGATE, 64, 64}, {0xb913, RRE, NEGATE, 64, -32},

	{0x1a00, RR, ADD, 32, 32}, {0xb908, RRE, ADD, 64, 64}, {0xb918, RRE, ADD, 64, -32},
	{0xb91a, RRE, ADD, 64, 32}, {0xb9f8, RRF, ADD, 32, 32}, {0xb9e8, RRF, ADD, 64, 64},
	{0xa70a, RI, ADD, 32, -16}, {0xa70b, RI, ADD, 64, -16}, {0xc208, RIL, ADD, 64, -32},
	{0xc209, RIL, ADD, 32, -32}, {0xecd8, RIE, ADD, 32, -16}, {0xecd9, RIE, ADD, 64, -16},
	{0x5a00, RX, ADD, 32, 32}, {0xe308, RX, ADD, 64, 64}, {0xeb6a, SI, ADD, 32, -8},
	{0xeb7a, SI, ADD, 64, -8},

	{0x1b00, RR, SUBTRACT, 32, 32}, {0xb909, RRE, SUBTRACT, 64, 64},
	{0xb919, RRE, SUBTRACT, 64, -32}, {0xb9f9, RRF, SUBTRACT, 32, 32},
	{0xb9e9, RRF, SUBTRACT, 64, 64}, {0x5b00, RX, SUBTRACT, 32, 32},
	{0xe309, RX, SUBTRACT, 64, 64},

	{0x1400, RR, AND, 32, 32}, {0xb980, RRE, AND, 64, 64}, {0xb9f4, RRF, AND, 32, 32},
	{0xb9e4, RRF, AND, 64, 64}, {0x5400, RX, AND, 32, 32}, {0xe380, RX, AND, 64, 64},
	{0xc00b, RIL, AND, 32, 32}, {0x9400, SI, AND, 8, 8}, {0xeb54, SI, AND, 8, 8},
	{0x1600, RR, OR, 32, 32}, {0xb981, RRE, OR, 64, 64}, {0xb9f6, RRF, OR, 32, 32},
	{0xb9e6, RRF, OR, 64, 64}, {0x5600, RX, OR, 32, 32}, {0xe381, RX, OR, 64, 64},
	{0xc00d, RIL, OR, 32, 32}, {0x9600, SI, OR, 8, 8}, {0xeb56, SI, OR, 8, 8},
	{0x1700, RR, XOR, 32, 32}, {0xb982, RRE, XOR, 64, 64}, {0xb9f7, RRF, XOR, 32, 32},
	{0xb9e7, RRF, XOR, 64, 64}, {0x5700, RX, XOR, 32, 32}, {0xe382, RX, XOR, 64, 64},
	{0xc007, RIL, XOR, 32, 32}, {0x9700, SI, XOR, 8, 8}, {0xeb57, SI, XOR, 8, 8},

	{0x1900, RR, COMPARE, 32, 32}, {0xb920, RRE, COMPARE, 64, 64},
	{0xb930, RRE, COMPARE, 64, -32}, {0xa70e, RI, COMPARE, 32, -16},
	{0xa70f, RI, COMPARE, 64, -16}, {0xc20c, RIL, COMPARE, 64, -32},
	{0xc20d, RIL, COMPARE, 32, -32}, {0x4900, RX, COMPARE, 32, -16},
	{0x5900, RX, COMPARE, 32, 32}, {0xe359, RX, COMPARE, 32, 32}, {0xe320, RX, COMPARE, 64, 64},
	{0xe330, RX, COMPARE, 64, -32}, {0xe554, SIL, COMPARE, 16, -16},
	{0xe558, SIL, COMPARE, 64, -16}, {0xe55c, SIL, COMPARE, 32, -16},

	{0x1500, RR, COMPARE_LOGICAL, 32, 32}, {0xb921, RRE, COMPARE_LOGICAL, 64, 64},
	{0xb931, RRE, COMPARE_LOGICAL, 64, 32}, {0xc20e, RIL, COMPARE_LOGICAL, 64, 32},
	{0xc20f, RIL, COMPARE_LOGICAL, 32, 32}, {0x5500, RX, COMPARE_LOGICAL, 32, 32},
	{0xe355, RX, COMPARE_LOGICAL, 32, 32}, {0xe321, RX, COMPARE_LOGICAL, 64, 64},
	{0xe331, RX, COMPARE_LOGICAL, 64, 32}, {0x9500, SI, COMPARE_LOGICAL, 8, 8},
	{0xeb55, SI, COMPARE_LOGICAL, 8, 8}, {0xe555, SIL, COMPARE_LOGICAL, 16, 16},
	{0xe559, SIL, COMPARE_LOGICAL, 64, 16}, {0xe55d, SIL, COMPARE_LOGICAL, 32, 16},

	/* shifts, products, larl, ic, llgt, llgtr, and constants for a part of a register */
	{0xeb0c, RSY, QUIET, 64, 64}, {0xeb0d, RSY, QUIET, 64, 64}, {0xeb1c, RSY, QUIET, 64, 64},
	{0xeb1d, RSY, QUIET, 32, 32}, {0xebde, RSY, QUIET, 32, 32}, {0xebdf, RSY, QUIET, 32, 32},
	{0x8900, RI, QUIET, 32, 16}, {0xa70c, RI, QUIET, 32, 16}, {0xa70d, RI, QUIET, 64, 16},
	{0xb252, RRE, QUIET, 32, 32}, {0xb90c, RRE, QUIET, 64, 64}, {0xb917, RRE, QUIET, 64, 64},
	{0xc000, RIL, QUIET, 64, 32}, {0x4300, RX, QUIET, 32, 8}, {0xe317, RX, QUIET, 64, 32},
	{0xa50c, RI, QUIET, 64, 16}, {0xa50d, RI, QUIET, 64, 16}, {0xa50e, RI, QUIET, 64, 16},
	{0xc008, RIL, QUIET, 64, 32}, {0xc00e, RIL, QUIET, 64, 32},
};
/* clang-format on */

static unsigned register_at(const struct operation *op, unsigned low)
{
	return field(op->head, low + 3, low);
}

static struct condition condition_of(unsigned mask)
{
	bool takes_2 = flag(mask, 1);
	unsigned named = takes_2 ? ~mask : mask;

	if (mask == ALWAYS)
		return (struct condition){0};
	return when_any(CELL_FLAGS,
			(flag(named, 3) ? CODE_0 : 0) | (flag(named, 2) ? CODE_1 : 0) |
				(flag(named, 0) ? CODE_3 : 0),
			takes_2);
}

static void set_code(struct deeds *deeds, enum deed_kind kind, unsigned bits, struct operand left,
		     struct operand right, unsigned codes)
{
	deeds_add(deeds, kind, CELL_FLAGS, bits, left, right);
	deeds_add(deeds, DEED_AND, CELL_FLAGS, 8, in_cell(CELL_FLAGS), constant(codes));
}

static void set_code_by_sign(struct deeds *deeds, unsigned bits, unsigned cell)
{
	set_code(deeds, DEED_COMPARE, bits, in_cell(cell), constant(0), CODE_0 | CODE_1);
}

/* 0 if the cell is zero, else 1. */
static void set_code_by_bits(struct deeds *deeds, unsigned bits, unsigned cell)
{
	set_code(deeds, DEED_COMPARE_UNSIGNED, bits, constant(0), in_cell(cell), CODE_0 | CODE_1);
}

static struct deed *compute(struct deeds *deeds, enum deed_kind kind, unsigned result,
			    unsigned bits, struct operand left, struct operand right)
{
	struct deed *deed = deeds_add(deeds, kind, result, bits, left, right);

	deed->extension = bits < 64 ? EXTEND_UNKNOWN : EXTEND_ZERO;
	return deed;
}

static bool has_long_displacement(const struct operation *op)
{
	return op->opcode >> 8 == 0xe3 || op->opcode >> 8 == 0xeb;
}

/* Register 0 stands for none. */
static struct operand based_address(const struct operation *op)
{
	return at_offset(register_at(op, 12) ?: NO_CELL, has_long_displacement(op)
								 ? long_displacement(op)
								 : field(op->head, 11, 0));
}

static struct operand indexed_address(const struct operation *op, struct deeds *deeds)
{
	struct operand address = based_address(op);
	unsigned index = register_at(op, 16);

	if (!index || address.cell == NO_CELL)
		return at_offset(index ?: address.cell, address.number);
	deeds_add(deeds, DEED_ADD, CELL_OTHER_SCRATCH, 64, in_cell(address.cell), in_cell(index));
	return at_offset(CELL_OTHER_SCRATCH, address.number);
}

struct operands {
	unsigned result;
	struct operand left, right;
	struct operand address;
};

static struct operand number_of(const struct row *row, uint32_t bits, unsigned width)
{
	return constant(row->source_bits < 0 ? as_signed(bits, width) : bits);
}

/* One that is in memory is not loaded yet. */
static struct operands operands_of(const struct row *row, const struct operation *op,
				   struct deeds *deeds)
{
	unsigned first = register_at(op, row->form == RRE || row->form == RRF ? 4 : 20);
	struct operands operands = {first, in_cell(first), in_cell(CELL_SCRATCH), constant(0)};

	switch ((enum form)row->form) {
	case RR:
	case RRE:
		operands.right = in_cell(register_at(op, row->form == RR ? 16 : 0));
		break;
	case RRF:
		operands.left = in_cell(register_at(op, 0));
		operands.right = in_cell(register_at(op, 12));
		break;
	case RIE:
	case RSY:
		operands.left = in_cell(register_at(op, 16));
		/* fall through */
	case RI:
		operands.right = number_of(row, field(op->head, 15, 0), 16);
		break;
	case RIL:
		operands.right = number_of(row, op->head << 16 | op->tail, 32);
		break;
	case RX:
		operands.address = indexed_address(op, deeds);
		break;
	case RELATIVE:
		break;
	case SI:
	case SIL:
		return (struct operands){CELL_SCRATCH, in_cell(CELL_SCRATCH),
					 row->form == SI
						 ? number_of(row, field(op->head, 23, 16), 8)
						 : number_of(row, op->tail, 16),
					 based_address(op)};
	}
	return operands;
}

static void fetch_operand(const struct row *row, struct operands *operands, struct deeds *deeds)
{
	unsigned source_bits =
		(unsigned)(row->source_bits < 0 ? -row->source_bits : row->source_bits);
	enum extension extension = row->source_bits < 0 ? EXTEND_SIGN : EXTEND_ZERO;

	if (row->form >= SI) {
		deeds_load(deeds, CELL_SCRATCH, row->bits, operands->address, EXTEND_ZERO);
	} else if (row->form >= RX) {
		deeds_load(deeds, CELL_SCRATCH, source_bits, operands->address, extension);
	} else if (operands->right.cell != NO_CELL && source_bits < row->bits) {
		deeds_copy(deeds, CELL_SCRATCH, source_bits, operands->right)->extension =
			extension;
		operands->right = in_cell(CELL_SCRATCH);
	}
}

static void describe_action(const struct row *row, struct operands operands, struct deeds *deeds)
{
	static const enum deed_kind kinds[] = {
		[ADD] = DEED_ADD,
		[SUBTRACT] = DEED_SUBTRACT,
		[AND] = DEED_AND,
		[OR] = DEED_OR,
		[XOR] = DEED_XOR,
		[COMPARE] = DEED_COMPARE,
		[COMPARE_LOGICAL] = DEED_COMPARE_UNSIGNED,
		[NEGATE] = DEED_SUBTRACT,
		[QUIET] = DEED_OTHER,
	};
	enum action action = row->action;

	if (action == COMPARE || action == COMPARE_LOGICAL) {
		set_code(deeds, kinds[action], row->bits, operands.left, operands.right,
			 CODE_0 | CODE_1);
		return;
	}
	if (action == MOVE || action == MOVE_AND_TEST)
		compute(deeds, DEED_COPY, operands.result, row->bits, operands.right, constant(0));
	else
		compute(deeds, kinds[action], operands.result, row->bits,
			action == NEGATE ? constant(0) : operands.left, operands.right);
	if (row->form >= SI)
		deeds_store(deeds, row->bits, operands.address, in_cell(operands.result));
	if (action == MOVE_AND_TEST)
		set_code_by_sign(deeds, row->bits, operands.result);
	else if (action >= AND && action <= XOR)
		set_code_by_bits(deeds, row->bits, operands.result);
	else if (action != MOVE && action != QUIET)
		deeds_forget(deeds, CELL_FLAGS);
}

static void describe_row(const struct row *row, const struct operation *op, struct deeds *deeds)
{
	struct operands operands = operands_of(row, op, deeds);
	struct operand base =
		operands.address.cell == NO_CELL ? constant(0) : in_cell(operands.address.cell);

	if (row->action == ADDRESS) {
		deeds_compute(deeds, DEED_ADD, operands.result, 64, base,
			      constant(operands.address.number));
	} else if (row->action == STORE) {
		deeds_store(deeds, row->bits, operands.address, operands.left);
	} else if (row->action == MOVE && row->form >= SI) {
		deeds_store(deeds, row->bits, operands.address, operands.right);
	} else {
		fetch_operand(row, &operands, deeds);
		describe_action(row, operands, deeds);
	}
}

/* Replaces the code where some bits of the scratch cell are as in `wanted`. */
static void set_code_where(struct deeds *deeds, int64_t mask, int64_t wanted, unsigned code)
{
	deeds_add(deeds, DEED_AND, CELL_OTHER_SCRATCH, 64, in_cell(CELL_SCRATCH), constant(mask));
	deeds_add(deeds, DEED_XOR, CELL_OTHER_SCRATCH, 64, in_cell(CELL_OTHER_SCRATCH),
		  constant(wanted));
	deeds_add(deeds, DEED_COMPARE, CELL_OTHER_SCRATCH, 64, in_cell(CELL_OTHER_SCRATCH),
		  constant(0));
	deeds_copy(deeds, CELL_FLAGS, 64, constant(code))->when =
		when_any(CELL_OTHER_SCRATCH, FACT_EQUAL, false);
}

/* 0 if none of the bits is set, and 3 if all are. Else 1, or for a register 2 if the top one is. */
static void describe_bit_test(struct operand tested, uint64_t mask, bool minds_top,
			      struct deeds *deeds)
{
	deeds_add(deeds, DEED_AND, CELL_SCRATCH, mask >> 32 ? 64 : 32, tested,
		  constant((int64_t)mask));
	if (!(mask & (mask - 1))) {
		/* 0 less one bit is negative. */
		set_code(deeds, DEED_COMPARE, 64, constant(0), in_cell(CELL_SCRATCH),
			 CODE_0 | CODE_3);
		return;
	}
	int64_t top = (int64_t)(UINT64_C(1) << (63 - __builtin_clzll(mask)));

	set_code_by_bits(deeds, 64, CELL_SCRATCH);
	if (minds_top)
		set_code_where(deeds, top, top, 0);
	set_code_where(deeds, (int64_t)mask, (int64_t)mask, CODE_3);
}

/* nihh to oill, which work on a quarter of a register. */
static void describe_quarter(const struct operation *op, struct deeds *deeds)
{
	unsigned cell = register_at(op, 20);
	unsigned shift = 16 * (3 - op->opcode % 4);
	uint64_t quarter = UINT64_C(0xffff) << shift;
	uint64_t bits = (uint64_t)field(op->head, 15, 0) << shift;
	bool is_and = op->opcode < 0xa508;

	deeds_add(deeds, is_and ? DEED_AND : DEED_OR, cell, 64, in_cell(cell),
		  constant((int64_t)(is_and ? bits | ~quarter : bits)));
	deeds_add(deeds, DEED_AND, CELL_SCRATCH, 64, in_cell(cell), constant((int64_t)quarter));
	set_code_by_bits(deeds, 64, CELL_SCRATCH);
}

/* risbg and risbgn are followed where they only clear bits. */
static void describe_selection(const struct operation *op, struct deeds *deeds)
{
	unsigned result = register_at(op, 20);
	unsigned first = field(op->head, 13, 8);
	unsigned last = field(op->head, 5, 0);
	uint64_t mask = first <= last ? register_span(63 - last, 63 - first)
				      : register_span(63 - last, 63) | register_span(0, 63 - first);
	bool only_clears = flag(op->head, 7) && !field(op->tail, 13, 8);

	deeds_add(deeds, only_clears ? DEED_AND : DEED_OTHER, result, 64,
		  in_cell(register_at(op, 16)), constant((int64_t)mask));
	if (op->opcode == 0xec55)
		set_code_by_sign(deeds, 64, result);
}

static void describe_multiple(const struct operation *op, bool is_store, struct deeds *deeds)
{
	struct operand address = based_address(op);
	unsigned first = register_at(op, 20);

	if (!is_store && address.cell != NO_CELL) {
		deeds_copy(deeds, CELL_SCRATCH, 64, in_cell(address.cell));
		address.cell = CELL_SCRATCH;
	}
	for (unsigned i = 0; i <= (register_at(op, 16) - first) % 16; i++, address.number += 8) {
		if (is_store)
			deeds_store(deeds, 64, address, in_cell((first + i) % 16));
		else
			deeds_load(deeds, (first + i) % 16, 64, address, EXTEND_ZERO);
	}
}

/* mvc, and xc, which clears what it is given twice. */
static void describe_block(const struct operation *op, struct deeds *deeds)
{
	struct operand address = based_address(op);
	unsigned size = field(op->head, 23, 16) + 1;
	bool clears = op->opcode == 0xd700 && field(op->head, 15, 0) == op->tail;

	if (op->opcode != 0xd200)
		deeds_forget(deeds, CELL_FLAGS);
	if (size > LONGEST_CLEARING || !clears) {
		deeds_expose(deeds, address);
		return;
	}
	for (unsigned done = 0; done < size; done += 8, address.number += 8)
		deeds_store(deeds, size - done < 8 ? 8 * (size - done) : 64, address, constant(0));
}

static void move_if(struct deeds *deeds, unsigned mask, unsigned result, unsigned bits,
		    struct operand source)
{
	compute(deeds, DEED_COPY, result, bits, source, constant(0))->when = condition_of(mask);
}

static bool describe_conditional(const struct operation *op, struct deeds *deeds)
{
	unsigned bits = flag(op->opcode, 4) ? 32 : 64;

	switch (op->opcode) {
	case 0xb9e2:
	case 0xb9f2: /* locgr, locr */
		move_if(deeds, register_at(op, 12), register_at(op, 4), bits,
			in_cell(register_at(op, 0)));
		return true;
	case 0xb9e3:
	case 0xb9f0: /* selgr, selr */
		deeds_copy(deeds, CELL_SCRATCH, 64, in_cell(register_at(op, 0)));
		compute(deeds, DEED_COPY, register_at(op, 4), bits, in_cell(register_at(op, 12)),
			constant(0));
		move_if(deeds, register_at(op, 8), register_at(op, 4), bits, in_cell(CELL_SCRATCH));
		return true;
	case 0xebe2:
	case 0xebf2: /* locg, loc */
		deeds_load(deeds, CELL_SCRATCH, bits, based_address(op), EXTEND_ZERO);
		move_if(deeds, register_at(op, 16), register_at(op, 20), bits,
			in_cell(CELL_SCRATCH));
		return true;
	case 0xec42:
	case 0xec46: /* lochi, locghi */
		move_if(deeds, register_at(op, 16), register_at(op, 20),
			op->opcode == 0xec42 ? 32 : 64, constant(signed_field(op->head, 15, 0)));
		return true;
	default:
		return false;
	}
}

static void describe_compare_and_branch(const struct operation *op, struct deeds *deeds)
{
	bool has_number = flag(op->opcode, 3);
	bool is_logical = flag(op->opcode, 0);
	unsigned mask = has_number ? register_at(op, 16) : field(op->tail, 15, 12);
	/* A comparison never gives code 3, so it may go with code 2. */
	struct condition condition = condition_of((mask & ~1U) | flag(mask, 1));
	struct operand right = !has_number ? in_cell(register_at(op, 16))
					   : constant(is_logical ? field(op->tail, 15, 8)
								 : signed_field(op->tail, 15, 8));

	deeds_add(deeds, is_logical ? DEED_COMPARE_UNSIGNED : DEED_COMPARE, CELL_SCRATCH,
		  flag(op->opcode, 1) ? 32 : 64, in_cell(register_at(op, 20)), right);
	condition.cell = CELL_SCRATCH;
	deeds->moves_if = condition;
}

static bool describe_branch(const struct operation *op, struct deeds *deeds)
{
	unsigned first = register_at(op, 20);
	unsigned bits = op->opcode == 0xa706 ? 32 : 64;

	switch (op->opcode) {
	case 0x0700: /* bcr, which with register 0 is a barrier */
		if (!register_at(op, 16))
			return true;
		deeds->target = (uint8_t)register_at(op, 16);
		/* fall through */
	case 0x4700:
	case 0xa704:
	case 0xc004:
	case 0xe347:
		if (first)
			deeds->moves_if = condition_of(first);
		return true;
	case 0x0d00: /* basr */
		deeds->target = (uint8_t)(register_at(op, 16) ?: NO_CELL);
		if (!register_at(op, 16))
			deeds_forget(deeds, first);
		return true;
	case 0xa705:
	case 0xc005:
		return true;
	case 0xa706:
	case 0xa707: /* brct, brctg */
		compute(deeds, DEED_ADD, first, bits, in_cell(first), constant(-1));
		deeds->moves_if =
			deeds_compare(deeds, bits, in_cell(first), constant(0), FACT_EQUAL, true);
		return true;
	case 0xec64 ... 0xec65:
	case 0xec76 ... 0xec77:
	case 0xec7c ... 0xec7f:
	case 0xece4 ... 0xece5:
	case 0xecf6 ... 0xecf7:
	case 0xecfc ... 0xecff:
		describe_compare_and_branch(op, deeds);
		return true;
	default:
		return false;
	}
}

/* It may set the condition code, and store at an address that it names. */
static void describe_unknown(const struct operation *op, struct deeds *deeds)
{
	unsigned family = op->opcode >> 8;

	deeds_forget(deeds, CELL_FLAGS);
	if ((family >= 0x40 && family < 0x80) || family == 0xe3 || family == 0xe7 || family == 0xed)
		deeds_expose(deeds, indexed_address(op, deeds));
	else if ((family >= 0x90 && family < 0xa5) || (family >= 0xac && family <= 0xb2) ||
		 (family >= 0xba && family <= 0xbf) ||
		 (family >= 0xc8 && family != 0xd5 && family != 0xec))
		deeds_expose(deeds, based_address(op));
}

static bool describe(const struct operation *op, struct deeds *deeds)
{
	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
		if (rows[i].opcode == op->opcode) {
			describe_row(&rows[i], op, deeds);
			return true;
		}
	}
	switch (op->opcode) {
	case 0x8800:
	case 0x8a00: /* srl, sra */
		deeds_shift_right(deeds, register_at(op, 20), 32, in_cell(register_at(op, 20)),
				  field(op->head, 15, 0), op->opcode == 0x8a00, EXTEND_UNKNOWN);
		if (op->opcode == 0x8a00)
			set_code_by_sign(deeds, 32, register_at(op, 20));
		return true;
	case 0xeb0a: /* srag */
		deeds_shift_right(deeds, register_at(op, 20), 64, in_cell(register_at(op, 16)),
				  field(op->head, 15, 0), true, EXTEND_ZERO);
		set_code_by_sign(deeds, 64, register_at(op, 20));
		return true;
	case 0x9100:
	case 0xeb51: /* tm, tmy */
		deeds_load(deeds, CELL_SCRATCH, 8, based_address(op), EXTEND_ZERO);
		describe_bit_test(in_cell(CELL_SCRATCH), field(op->head, 23, 16), false, deeds);
		return true;
	case 0xa700 ... 0xa703: /* tmlh, tmll, tmhh, tmhl */
		describe_bit_test(in_cell(register_at(op, 20)),
				  (uint64_t)field(op->head, 15, 0) << 16 * (op->opcode % 4 ^ 1),
				  true, deeds);
		return true;
	case 0xa504 ... 0xa50b:
		describe_quarter(op, deeds);
		return true;
	case 0xd200:
	case 0xd700:
		describe_block(op, deeds);
		return true;
	case 0xeb04:
	case 0xeb24:
		describe_multiple(op, op->opcode == 0xeb24, deeds);
		return true;
	case 0xec55:
	case 0xec59:
		describe_selection(op, deeds);
		return true;
	default:
		if (describe_branch(op, deeds) || describe_conditional(op, deeds))
			return true;
		describe_unknown(op, deeds);
		return false;
	}
}

void s390x_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	struct operation op;

	if (s390x_operation_at(code, offset, &op))
		deeds->is_whole = describe(&op, deeds);
}
