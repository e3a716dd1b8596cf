/*
 * Each field of the condition register is a flag cell, with the facts "equal" and "less". "Greater"
 * is the lack of both, which is true of whatever a comparison has set.
 */
#include "arch/describing.h"
#include "arch/powerpc.h"

enum {
	FIELDS = 8,
	LONGEST_LOOK = 64, /* bytes */
};

/* The bits of a field. */
enum {
	LESS,
	GREATER,
	EQUAL
};

struct describer {
	const struct code *code;
	size_t offset;
	uint32_t word;
	unsigned bits; /* of a register */
	/* The fields of the word that mostly name registers. */
	unsigned t, a, b;
	struct deeds *deeds;
};

uint8_t powerpc_facts(uint64_t flags, unsigned number)
{
	uint32_t word = (uint32_t)flags << 4 * number;

	return (flag(word, 31 - LESS) ? FACT_LESS : 0) | (flag(word, 31 - EQUAL) ? FACT_EQUAL : 0);
}

static bool word_before(const struct describer *at, size_t back, uint32_t *word)
{
	return back <= at->offset && back <= LONGEST_LOOK &&
	       word_at(at->code, at->offset - back, word);
}

/* crand, cror and their kin, which set one bit of a field. */
static bool is_condition_logic(uint32_t word)
{
	return matches(word, 0xfc00003e, 0x4c000002);
}

static struct condition condition_of(const struct describer *at, unsigned bit, bool is_set)
{
	static const uint8_t facts[4] = {
		[LESS] = FACT_LESS, [GREATER] = FACT_LESS | FACT_EQUAL, [EQUAL] = FACT_EQUAL};
	struct condition condition =
		when_any(CELL_FLAGS + bit / 4, facts[bit % 4], is_set == (bit % 4 == GREATER));
	uint32_t word;

	for (size_t back = 4; bit % 4 == GREATER && word_before(at, back, &word); back += 4) {
		if (is_condition_logic(word) && field(word, 25, 23) == bit / 4)
			condition.facts = 0;
	}
	return condition;
}

/* The register that has just been copied to the counter, and still has that value. */
static uint8_t counter_source(const struct describer *at)
{
	uint64_t written = 0;
	uint32_t word;

	for (size_t back = 4; word_before(at, back, &word) && word >> 26 != 19; back += 4) {
		if (matches(word, 0xfc1fffff, 0x7c0903a6))
			return written & REGISTER(field(word, 25, 21))
				       ? NO_CELL
				       : (uint8_t)field(word, 25, 21);
		written |= powerpc_writes(word);
	}
	return NO_CELL;
}

static void describe_branch(const struct describer *at)
{
	bool counts = !flag(at->t, 2);

	if (counts)
		at->deeds->moves_if = when_any(CELL_SCRATCH, 0, false);
	else if (!flag(at->t, 4))
		at->deeds->moves_if = condition_of(at, at->a, flag(at->t, 3));
	if (counts)
		deeds_forget(at->deeds, CELL_SCRATCH);
	if (matches(at->word, 0xfc0007fe, 0x4c000420))
		at->deeds->target = counter_source(at);
}

static void forget_flags(const struct describer *at)
{
	for (unsigned i = 0; i < FIELDS; i++)
		deeds_forget(at->deeds, CELL_FLAGS + i);
	deeds_forget(at->deeds, CELL_CARRY);
}

static void record(const struct describer *at, unsigned result)
{
	deeds_add(at->deeds, DEED_COMPARE, CELL_FLAGS, at->bits, in_cell(result), constant(0));
}

static void compare(const struct describer *at, bool is_unsigned, struct operand right)
{
	deeds_add(at->deeds, is_unsigned ? DEED_COMPARE_UNSIGNED : DEED_COMPARE,
		  CELL_FLAGS + at->t / 4, flag(at->t, 0) ? at->bits : 32, in_cell(at->a), right);
}

static void compute(const struct describer *at, enum deed_kind kind, unsigned result,
		    struct operand left, struct operand right)
{
	deeds_compute(at->deeds, kind, result, at->bits, left, right);
}

static void subtract_with_carry(const struct describer *at, struct operand from)
{
	deeds_add(at->deeds, DEED_COMPARE, CELL_CARRY, at->bits, from, in_cell(at->a));
	compute(at, DEED_SUBTRACT, at->t, from, in_cell(at->a));
}

static struct operand base_of(const struct describer *at)
{
	return at->a ? in_cell(at->a) : constant(0);
}

struct access {
	unsigned bits; /* 0 for a floating-point one */
	bool is_store;
	bool is_signed;
	bool updates;
};

static void describe_access(const struct describer *at, struct access access, struct operand step)
{
	struct operand address = at_offset(base_of(at).cell, step.number);

	if (step.cell != NO_CELL) {
		compute(at, DEED_ADD, CELL_SCRATCH, base_of(at), step);
		address = in_cell(CELL_SCRATCH);
	}
	if (access.is_store && access.bits)
		deeds_store(at->deeds, access.bits, address, in_cell(at->t));
	else if (access.is_store)
		deeds_expose(at->deeds, address);
	else if (access.bits)
		deeds_load(at->deeds, at->t, access.bits, address,
			   access.is_signed ? EXTEND_SIGN : EXTEND_ZERO);
	if (access.updates)
		compute(at, DEED_ADD, at->a, in_cell(step.cell == NO_CELL ? at->a : CELL_SCRATCH),
			constant(step.number));
}

/* `form` counts the loads and stores from lwz to stfdu. */
static bool describe_transfer(const struct describer *at, unsigned form, struct operand step)
{
	static const struct access accesses[] = {
		{.bits = 32},
		{.bits = 8},
		{32, .is_store = true},
		{8, .is_store = true},
		{.bits = 16},
		{16, .is_signed = true},
		{16, .is_store = true},
		{.is_store = true},
		{0},
		{0},
		{.is_store = true},
		{.is_store = true},
	};
	struct access access = accesses[form / 2];

	if (form == 14) /* lmw */
		return false;
	access.updates = form % 2 && form != 15;
	describe_access(at, access, step);
	return true;
}

/* The ones from bit `first` to bit `last`, counted from the top of 64. */
static int64_t mask_of(unsigned first, unsigned last)
{
	return (int64_t)register_span(63 - last, 63 - first);
}

static void describe_mask(const struct describer *at, int64_t mask)
{
	if (mask == UINT32_MAX || mask == UINT16_MAX)
		deeds_copy(at->deeds, at->a, mask == UINT16_MAX ? 16 : 32, in_cell(at->t));
	else
		compute(at, DEED_AND, at->a, in_cell(at->t), constant(mask));
}

/* Only those that rotate by nothing, or leave nothing but the sign, are followed. */
static void describe_rotation(const struct describer *at)
{
	uint32_t word = at->word;
	unsigned first = field(word, 10, 6);
	unsigned last = field(word, 5, 1);
	unsigned edge = field(word, 5, 5) << 5 | first;

	if (word >> 26 == 21 && !at->b && first <= last)
		describe_mask(at, mask_of(32 + first, 32 + last));
	else if (matches(word, 0xfc00f81a, 0x78000000)) /* rldicl, rldicr */
		describe_mask(at, flag(word, 2) ? mask_of(0, edge) : mask_of(edge, 63));
	else if (matches(word, 0xfc00fffe, 0x54000ffe) || matches(word, 0xfc00fffe, 0x78000fe0))
		deeds_shift_right(at->deeds, at->a, word >> 26 == 21 ? 32 : 64, in_cell(at->t),
				  word >> 26 == 21 ? 31 : 63, false, EXTEND_ZERO);
	else
		compute(at, DEED_OTHER, at->a, in_cell(at->t), constant(0));
}

static struct operand inverted(const struct describer *at, unsigned cell)
{
	compute(at, DEED_XOR, CELL_SCRATCH, in_cell(cell), constant(-1));
	return in_cell(CELL_SCRATCH);
}

/* The extended opcodes whose result is in the second field. */
static void describe_logic(const struct describer *at, unsigned opcode)
{
	struct operand left = in_cell(at->t);
	struct operand right = in_cell(at->b);

	switch (opcode) {
	case 28:
	case 60: /* and, andc */
		compute(at, DEED_AND, at->a, left, opcode == 60 ? inverted(at, at->b) : right);
		break;
	case 124: /* nor */
		compute(at, DEED_OR, CELL_SCRATCH, left, right);
		compute(at, DEED_XOR, at->a, in_cell(CELL_SCRATCH), constant(-1));
		break;
	case 316:
		compute(at, DEED_XOR, at->a, left, right);
		break;
	case 412:
	case 444: /* orc, or */
		compute(at, DEED_OR, at->a, left, opcode == 412 ? inverted(at, at->b) : right);
		break;
	case 922:
	case 954:
	case 986: /* extsh, extsb, extsw */
		deeds_copy(at->deeds, at->a,
			   opcode == 922   ? 16
			   : opcode == 954 ? 8
					   : 32,
			   left)
			->extension = EXTEND_SIGN;
		break;
	case 824:
	case 826 ... 827: /* srawi, sradi */
		deeds_shift_right(at->deeds, at->a, opcode == 824 ? 32 : 64, left,
				  opcode % 2 * 32 + at->b, true, EXTEND_SIGN);
		deeds_forget(at->deeds, CELL_CARRY);
		break;
	case 792:
	case 794: /* sraw, srad */
		deeds_forget(at->deeds, CELL_CARRY);
		/* fall through */
	default:
		compute(at, DEED_OTHER, at->a, left, constant(0));
	}
}

/* Those whose result is in the first field. */
static void describe_arithmetic(const struct describer *at, unsigned opcode)
{
	struct operand left = in_cell(at->a);
	struct operand right = in_cell(at->b);

	if (opcode == 266) {
		compute(at, DEED_ADD, at->t, left, right);
	} else if (opcode == 40 || opcode == 104) { /* subf, neg */
		compute(at, DEED_SUBTRACT, at->t, opcode == 40 ? right : constant(0), left);
	} else if (opcode == 8) {
		subtract_with_carry(at, right);
	} else if (opcode == 136 && at->a == at->b) { /* subfe, which leaves the carry as it is */
		deeds_mask(at->deeds, at->t, at->bits, when_any(CELL_CARRY, FACT_BELOW, false));
	} else {
		compute(at, DEED_OTHER, at->t, left, right);
		if (opcode % 2 == 0)
			deeds_forget(at->deeds, CELL_CARRY);
	}
}

static void describe_select(const struct describer *at)
{
	struct condition when = condition_of(at, field(at->word, 10, 6), true);

	deeds_copy(at->deeds, CELL_SCRATCH, at->bits, base_of(at));
	if (at->t != at->b)
		deeds_copy(at->deeds, at->t, at->bits, in_cell(at->b));
	deeds_copy(at->deeds, at->t, at->bits, in_cell(CELL_SCRATCH))->when = when;
}

static bool describe_other_extended(const struct describer *at, unsigned opcode)
{
	switch (opcode) {
	case 0:
	case 32:
		compare(at, opcode == 32, in_cell(at->b));
		return true;
	case 21:
	case 53:
	case 149:
	case 181:
	case 341:
	case 373: /* ldx, stdx, lwax and their forms that update */
		describe_access(at,
				(struct access){opcode < 341 ? 64 : 32, flag(opcode, 7),
						opcode >= 341, flag(opcode, 5)},
				in_cell(at->b));
		return true;
	case 150:
	case 214:
	case 694:
	case 726: /* conditional stores */
		deeds_forget(at->deeds, CELL_FLAGS);
		/* fall through */
	case 660:
	case 662:
	case 918: /* stores with their bytes reversed */
		describe_access(at, (struct access){.is_store = true}, in_cell(at->b));
		return true;
	case 144: /* mtcrf */
		for (unsigned i = 0; i < FIELDS; i++) {
			if (flag(at->word, 19 - i))
				deeds_forget(at->deeds, CELL_FLAGS + i);
		}
		return true;
	case 467: /* mtspr */
		if (at->a == 1 && !at->b)
			deeds_forget(at->deeds, CELL_CARRY);
		return true;
	default:
		if (powerpc_writes(at->word) == ALL_REGISTERS) {
			describe_access(at, (struct access){.is_store = true}, in_cell(at->b));
			forget_flags(at);
		}
		return false;
	}
}

static bool describe_extended(const struct describer *at)
{
	unsigned opcode = field(at->word, 10, 1);
	unsigned result = at->a;

	switch (opcode % 32) {
	case 8 ... 11:
		describe_arithmetic(at, opcode);
		result = at->t;
		break;
	case 24:
	case 26 ... 28:
		describe_logic(at, opcode);
		break;
	case 15:
		describe_select(at);
		return true;
	default:
		if (opcode % 32 == 23 && opcode / 32 < 24 && opcode / 64 != 7)
			return describe_transfer(at, opcode / 32, in_cell(at->b));
		return describe_other_extended(at, opcode);
	}
	if (flag(at->word, 0))
		record(at, result);
	return true;
}

static void describe_condition_register(const struct describer *at)
{
	unsigned opcode = field(at->word, 10, 1);

	if (opcode == 16 || opcode == 528 || opcode == 560)
		describe_branch(at);
	else if (!opcode) /* mcrf */
		deeds_copy(at->deeds, CELL_FLAGS + at->t / 4, 64, in_cell(CELL_FLAGS + at->a / 4));
	else if (is_condition_logic(at->word))
		deeds_forget(at->deeds, CELL_FLAGS + at->t / 4);
}

static bool describe_with_number(const struct describer *at, unsigned opcode)
{
	static const enum deed_kind logic[] = {DEED_OR, DEED_XOR, DEED_AND};
	int64_t number = signed_field(at->word, 15, 0);
	int64_t bits = field(at->word, 15, 0);

	switch (opcode) {
	case 8:
		subtract_with_carry(at, constant(number));
		return true;
	case 10 ... 11:
		compare(at, opcode == 10, constant(opcode == 10 ? bits : number));
		return true;
	case 12 ... 13: /* addic carries unless it is below the negative, or adds nothing */
		deeds_add(at->deeds, DEED_COMPARE, CELL_CARRY, at->bits,
			  number ? in_cell(at->a) : constant(0), constant(number ? -number : 1));
		compute(at, DEED_ADD, at->t, in_cell(at->a), constant(number));
		if (opcode == 13)
			record(at, at->t);
		return true;
	case 14 ... 15:
		compute(at, DEED_ADD, at->t, base_of(at),
			constant(opcode == 15 ? 65536 * number : number));
		return true;
	case 24 ... 29:
		if (at->word != NOP)
			compute(at, logic[(opcode - 24) / 2], at->a, in_cell(at->t),
				constant(opcode % 2 ? 65536 * bits : bits));
		if (opcode >= 28)
			record(at, at->a);
		return true;
	case FIRST_LOAD ... 55:
		return describe_transfer(at, opcode - FIRST_LOAD, constant(number));
	case 58: /* ld, ldu, lwa */
		describe_access(at, (struct access){bits & 2 ? 32 : 64, false, bits & 2, bits & 1},
				constant(number & ~3));
		return true;
	case 62: /* std, stdu, stq */
		describe_access(at, (struct access){bits & 2 ? 0 : 64, true, false, bits & 1},
				constant(number & ~3));
		return true;
	default:
		forget_flags(at);
		return false;
	}
}

static bool describe(const struct describer *at)
{
	switch (at->word >> 26) {
	case 2 ... 3: /* traps, mulli, b */
	case 7:
	case 18:
		return false;
	case 16:
		describe_branch(at);
		return true;
	case 19:
		describe_condition_register(at);
		return false;
	case 20 ... 21:
	case 23:
	case 30:
		describe_rotation(at);
		if (flag(at->word, 0))
			record(at, at->a);
		return true;
	case 31:
		return describe_extended(at);
	default:
		return describe_with_number(at, at->word >> 26);
	}
}

void powerpc_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	uint32_t word;

	if (word_at(code, offset, &word))
		deeds->is_whole = describe(&(struct describer){
			code, offset, word, 8U * code->word_size, field(word, 25, 21),
			field(word, 20, 16), field(word, 15, 11), deeds});
}
