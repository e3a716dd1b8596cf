/* A short instruction is first spelled out as the long one that it stands for. */
#include "arch/describing.h"
#include "arch/riscv.h"

enum function {
	ADD,
	SHIFT_LEFT,
	SET_IF_LESS,
	SET_IF_BELOW,
	XOR,
	SHIFT_RIGHT,
	OR,
	AND,
};

enum {
	WORD = 2,	  /* as the size of an access */
	ALTERNATE = 0x20, /* turns add into sub, and srl into sra */
};

static uint32_t with_number(enum opcode opcode, unsigned function, unsigned result, unsigned source,
			    int64_t number)
{
	return (uint32_t)number << 20 | source << 15 | function << 12 | result << 7 | opcode;
}

static uint32_t short_transfer(const struct code *code, uint32_t half)
{
	bool is_stacked = flag(half, 1);
	bool is_store = flag(half, 15);
	bool is_word = field(half, 14, 13) == WORD;
	bool is_float = !is_word && (!flag(half, 14) || code->word_size == 4);
	bool is_narrow = is_word || (is_float && flag(half, 14));
	unsigned size = is_narrow ? WORD : WORD + 1;
	unsigned base = is_stacked ? SP : 8 + field(half, 9, 7);
	unsigned cell = !is_stacked ? 8 + field(half, 4, 2)
			: is_store  ? field(half, 6, 2)
				    : field(half, 11, 7);
	/* The lowest bits of each form's field, which alignment makes 0, hold the highest instead.
	 */
	uint32_t bits = !is_stacked ? field(half, 12, 10) << 3 |
					      field(half, 6, 6) << (is_narrow ? 2 : 1) |
					      field(half, 5, 5)
			: is_store ? field(half, 12, 7)
				   : field(half, 12, 12) << 5 | field(half, 6, 2);
	uint32_t offset = bits >> size << size | field(bits, size - 1, 0) << 6;

	if (is_store)
		return with_number(is_float ? STORE_FLOAT : STORE, size, offset % 32, base,
				   offset / 32 * 32 + cell);
	return with_number(is_float ? LOAD_FLOAT : LOAD, size, cell, base, offset);
}

static uint32_t short_arithmetic(uint32_t half, int64_t number)
{
	static const uint8_t functions[] = {ADD, XOR, OR, AND};
	unsigned cell = 8 + field(half, 9, 7);
	unsigned choice = field(half, 6, 5);
	unsigned second = (choice ? 0 : ALTERNATE << 5) | (8 + field(half, 4, 2));

	if (!flag(half, 11))
		return with_number(IMMEDIATE, SHIFT_RIGHT, cell, cell,
				   (flag(half, 10) ? ALTERNATE << 5 : 0) | (number & 63));
	if (!flag(half, 10))
		return with_number(IMMEDIATE, AND, cell, cell, number);
	if (!flag(half, 12))
		return with_number(ARITHMETIC, functions[choice], cell, cell, second);
	return choice < 2 ? with_number(ARITHMETIC_32, ADD, cell, cell, second) : 0;
}

/* The distances of jumps are left out. */
static uint32_t lengthened(const struct code *code, uint32_t half)
{
	unsigned cell = field(half, 11, 7);
	unsigned second = field(half, 6, 2);
	int64_t number = as_signed(field(half, 12, 12) << 5 | second, 6);

	switch (half & 0xe003) {
	case 0x0000: /* addi4spn */
		return with_number(IMMEDIATE, ADD, 8 + field(half, 4, 2), SP,
				   field(half, 10, 7) << 6 | field(half, 12, 11) << 4 |
					   field(half, 5, 5) << 3 | field(half, 6, 6) << 2);
	case 0x0001:
		return with_number(IMMEDIATE, ADD, cell, cell, number);
	case 0x2001:
		return code->word_size == 4 ? JAL
					    : with_number(IMMEDIATE_32, ADD, cell, cell, number);
	case 0x4001:
		return with_number(IMMEDIATE, ADD, cell, 0, number);
	case 0x6001:
		if (cell != SP)
			return number ? (uint32_t)number << 12 | cell << 7 | LUI : 0;
		return with_number(IMMEDIATE, ADD, SP, SP,
				   as_signed(field(half, 12, 12) << 9 | field(half, 4, 3) << 7 |
						     field(half, 5, 5) << 6 |
						     field(half, 2, 2) << 5 |
						     field(half, 6, 6) << 4,
					     10));
	case 0x8001:
		return short_arithmetic(half, number);
	case 0xa001:
		return JAL;
	case 0xc001:
	case 0xe001:
		return with_number(BRANCH, flag(half, 13), 0, 8 + field(half, 9, 7), 0);
	case 0x0002:
		return with_number(IMMEDIATE, SHIFT_LEFT, cell, cell, number & 63);
	case 0x8002:
		if (!second)
			return with_number(JALR, 0, flag(half, 12), cell, 0);
		return with_number(ARITHMETIC, ADD, cell, flag(half, 12) ? cell : 0, second);
	case 0x8000: /* of an extension: a load or a store of up to two bytes, at up to 3 */
		return flag(half, 11) ? with_number(STORE_FLOAT, WORD, 0, 8 + field(half, 9, 7), 0)
				      : 0;
	case 0xa002:
		return 0;
	default:
		return short_transfer(code, half);
	}
}

uint32_t riscv_long_word(const struct code *code, size_t offset)
{
	uint32_t word;

	return word_at(code, offset, &word) == 2 && word ? lengthened(code, word) : word;
}

static struct operand source_at(uint32_t word, unsigned low)
{
	return field(word, low + 4, low) ? in_cell(field(word, low + 4, low)) : constant(0);
}

static struct operand address_of(uint32_t word, int64_t offset)
{
	return at_offset(source_at(word, 15).cell, offset);
}

static unsigned result_of(uint32_t word)
{
	return field(word, 11, 7) ?: CELL_SCRATCH;
}

/* What the extensions for bits and conditions add. */
static void describe_extended(uint32_t word, unsigned bits, struct deeds *deeds)
{
	struct operand left = source_at(word, 15);
	unsigned result = result_of(word);

	if (matches(word, 0xfe00507f, 0x0e005033)) { /* czero.eqz, czero.nez */
		struct condition clears = deeds_compare(deeds, bits, source_at(word, 20),
							constant(0), FACT_EQUAL, flag(word, 13));

		deeds_copy(deeds, result, bits, left);
		deeds_copy(deeds, result, bits, constant(0))->when = clears;
	} else if (matches(word, 0xfff0707f, 0x0800003b)) { /* zext.w */
		deeds_copy(deeds, result, 32, left);
	} else if (matches(word, 0xffe0707f, 0x60401013)) { /* sext.b, sext.h */
		deeds_copy(deeds, result, 8U << flag(word, 20), left)->extension = EXTEND_SIGN;
	} else {
		deeds_add(deeds, DEED_OTHER, result, bits, left,
			  flag(word, 5) ? source_at(word, 20) : constant(0));
	}
}

static void describe_arithmetic(uint32_t word, unsigned word_bits, struct deeds *deeds)
{
	static const enum deed_kind kinds[] = {
		[ADD] = DEED_ADD, [XOR] = DEED_XOR, [OR] = DEED_OR, [AND] = DEED_AND};
	enum function function = field(word, 14, 12);
	bool has_number = !flag(word, 5);
	unsigned bits = flag(word, 3) ? 32 : word_bits;
	unsigned variant = has_number ? 0 : field(word, 31, 25);
	unsigned result = result_of(word);
	struct operand left = source_at(word, 15);
	struct operand right =
		has_number ? constant(signed_field(word, 31, 20)) : source_at(word, 20);

	if (function == SHIFT_RIGHT && has_number && matches(word, 0xbc000000, 0))
		deeds_shift_right(deeds, result, bits, left, field(word, 25, 20), flag(word, 30),
				  EXTEND_SIGN);
	else if (function == ADD && variant == ALTERNATE)
		deeds_add(deeds, DEED_SUBTRACT, result, bits, left, right)->extension = EXTEND_SIGN;
	else if (variant || function == SHIFT_LEFT || function == SHIFT_RIGHT)
		describe_extended(word, word_bits, deeds);
	else if (function == SET_IF_BELOW && has_number && right.number == 1)
		deeds_test(deeds, result,
			   deeds_compare(deeds, bits, left, constant(0), FACT_EQUAL, false));
	else if (function == SET_IF_LESS || function == SET_IF_BELOW)
		deeds_test(deeds, result,
			   deeds_compare(deeds, bits, left, right,
					 function == SET_IF_LESS ? FACT_LESS : FACT_BELOW, false));
	else
		deeds_compute(deeds, kinds[function], result, bits, left, right)->extension =
			EXTEND_SIGN;
}

static bool describe(uint32_t word, unsigned bits, struct deeds *deeds)
{
	static const uint8_t branch_facts[] = {FACT_EQUAL, 0, FACT_LESS, FACT_BELOW};
	int64_t store_offset = 32 * signed_field(word, 31, 25) + field(word, 11, 7);
	unsigned size = 8U << field(word, 13, 12);

	switch (field(word, 6, 0)) {
	case IMMEDIATE:
	case IMMEDIATE_32:
	case ARITHMETIC:
	case ARITHMETIC_32:
		describe_arithmetic(word, bits, deeds);
		return true;
	case LUI:
		deeds_copy(deeds, result_of(word), bits,
			   constant(4096 * signed_field(word, 31, 12)));
		return true;
	case LOAD:
		deeds_load(deeds, result_of(word), size,
			   address_of(word, signed_field(word, 31, 20)),
			   flag(word, 14) ? EXTEND_ZERO : EXTEND_SIGN);
		return true;
	case STORE:
		deeds_store(deeds, size, address_of(word, store_offset), source_at(word, 20));
		return true;
	case STORE_FLOAT: /* or of a vector, which has no offset */
		deeds_expose(deeds,
			     address_of(word, field(word, 14, 12) - 1 < 4 ? store_offset : 0));
		return false;
	case ATOMIC:
		deeds_expose(deeds, address_of(word, 0));
		return false;
	case BRANCH:
		deeds->moves_if =
			deeds_compare(deeds, bits, source_at(word, 15), source_at(word, 20),
				      branch_facts[field(word, 14, 13)], flag(word, 12));
		return true;
	case JALR:
		deeds->target = field(word, 31, 20) ? NO_CELL : source_at(word, 15).cell;
		return true;
	default:
		return false;
	}
}

void riscv_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	deeds->is_whole = describe(riscv_long_word(code, offset), 8U * code->word_size, deeds);
}
