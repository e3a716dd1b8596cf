/* What arm's operands say: where an instruction stores, and which table a jump goes through. */
#include "arch/arm.h"

static const struct store none = {.kind = STORE_NONE};
static const struct store anywhere = {.kind = STORE_ANYWHERE};

static uint32_t a32_word(const struct code *code, size_t offset)
{
	uint32_t word;

	fetch_word(code, offset, arm_code_is_big_endian(code), &word);
	return word;
}

static struct store indexed_store(uint32_t word, uint16_t size, int64_t distance)
{
	int64_t offset = flag(word, 23) ? distance : -distance;

	return (struct store){STORE_AT_OFFSET, (uint16_t)field(word, 19, 16), size,
			      flag(word, 24) ? offset : 0};
}

static struct store multiple_store(uint32_t word)
{
	int64_t size = 4 * (int64_t)__builtin_popcount(field(word, 15, 0));
	int64_t step = flag(word, 24) ? 4 : 0;

	return (struct store){STORE_AT_OFFSET, (uint16_t)field(word, 19, 16), (uint16_t)size,
			      flag(word, 23) ? step : 4 - step - size};
}

static struct store a32_store(uint32_t word)
{
	bool is_load = flag(word, 20);

	if (field(word, 31, 28) == 15) /* barriers and preloads store nothing */
		return matches(word, 0xfd000000, 0xf5000000) ? none : anywhere;
	if (matches(word, 0x0f0000f0, 0x01000090)) /* exclusives and swaps */
		return is_load ? none : anywhere;
	if (matches(word, 0x0e000090, 0x00000090) && field(word, 6, 5)) { /* halves and pairs */
		if (is_load || field(word, 6, 5) == 2)
			return none;
		return flag(word, 22) ? indexed_store(word, flag(word, 6) ? 8 : 2,
						      field(word, 11, 8) << 4 | field(word, 3, 0))
				      : anywhere;
	}
	if (matches(word, 0x0e100000, 0x04000000))
		return indexed_store(word, flag(word, 22) ? 1 : 4, field(word, 11, 0));
	if (matches(word, 0x0e100000, 0x08000000))
		return multiple_store(word);
	/* With a register's offset; a coprocessor's store; a system call. */
	if (matches(word, 0x0e100010, 0x06000000) || matches(word, 0x0e100000, 0x0c000000) ||
	    matches(word, 0x0f000000, 0x0f000000))
		return anywhere;
	return none;
}

/* Only arithmetic, plain loads and reads of a coprocessor are told from the rest. */
static struct store thumb_store(const struct code *code, size_t offset)
{
	uint32_t word;

	if (thumb_fetch(code, offset, &word) == 2)
		return word < 0x5000 || (word >= 0x6000 && word < 0xa000 && flag(word, 11)) ||
				       (word >= 0xa000 && word < 0xb400)
			       ? none
			       : anywhere;
	return matches(word, 0xfe000000, 0xea000000) || matches(word, 0xf8008000, 0xf0000000) ||
			       matches(word, 0xfe000000, 0xfa000000) ||
			       matches(word, 0xfe100000, 0xf8100000) ||
			       matches(word, 0xff100010, 0xee100010)
		       ? none
		       : anywhere;
}

struct store arm_store(const struct code *code, size_t offset)
{
	return code->is_compact ? thumb_store(code, offset) : a32_store(a32_word(code, offset));
}

/* The instruction that sets a register for the one at `*user`, which moves to it; or 0. */
static uint32_t a32_writer(const struct code *code, const struct lead_up *jump, size_t *user,
			   uint32_t number)
{
	*user = lead_up_writer(code, jump, *user, number, a32_decode);
	return *user ? a32_word(code, jump->offsets[*user]) : 0;
}

/* ldr number, [pc, #LITERAL]; and in position-independent code, add number, pc, number. */
static bool a32_literal(const struct code *code, const struct lead_up *jump, size_t user,
			uint32_t number, uint64_t *value)
{
	uint32_t word = a32_writer(code, jump, &user, number);
	uint32_t literal;

	*value = 0;
	if (matches(word, 0xffff0ff0, 0xe08f0000)) {
		*value = code->address + jump->offsets[user] + 8;
		word = a32_writer(code, jump, &user, field(word, 3, 0));
	}
	if (!matches(word, 0xffff0000, 0xe59f0000) ||
	    !fetch_word(code, jump->offsets[user] + 8 + field(word, 11, 0), code->big_endian,
			&literal))
		return false;
	*value += literal;
	return true;
}

/* From the check of the bounds: cmp index, #LAST. 0 if the index has changed since. */
static uint32_t a32_case_count(const struct code *code, const struct lead_up *jump, size_t user,
			       uint32_t index)
{
	size_t end = lead_up_writer(code, jump, user, index, a32_decode) ?: jump->count;

	for (size_t i = user + 1; i < end; i++) {
		uint32_t word = a32_word(code, jump->offsets[i]);

		if (matches(word, 0xffffff00, 0xe3500000 | index << 16))
			return field(word, 7, 0) + 1;
	}
	return 0;
}

/*
 * GCC 14's, whose table is among the constants: ldrb entry, [table, index]; add pc, pc, entry,
 * lsl #2. For entries of two bytes, it adds the index to the table once before.
 */
static bool a32_distance_table(const struct code *code, const struct lead_up *jump,
			       struct jump_table *table)
{
	size_t load_at = 0;
	uint32_t load =
		a32_writer(code, jump, &load_at, field(a32_word(code, jump->offsets[0]), 3, 0));
	bool is_half = matches(load, 0xfff00fb0, 0xe19000b0);
	bool is_signed = matches(load, 0xfff00fd0, 0xe19000d0);
	uint32_t index = field(load, 3, 0);
	uint32_t start = field(load, 19, 16);
	size_t user = load_at;

	if (!is_half && !is_signed && !matches(load, 0xfff00ff0, 0xe7d00000))
		return false;
	if (is_half) {
		uint32_t sum = a32_writer(code, jump, &user, start);

		if (!matches(sum, 0xfff00fff, 0xe0800000 | index))
			return false;
		start = field(sum, 19, 16);
	}
	*table = (struct jump_table){.base = code->address + jump->offsets[0] + 8,
				     .count = a32_case_count(code, jump, load_at, index),
				     .entry_size = is_half ? 2 : 1,
				     .shift = 2,
				     .is_signed = is_signed};
	return table->count && a32_literal(code, jump, user, start, &table->address);
}

/* cmp index, #LAST; ldrls pc, [pc, index, lsl #2], or addls; b DEFAULT; then the table. */
static bool a32_jump_table(const struct code *code, const struct lead_up *jump,
			   struct jump_table *table)
{
	uint32_t word = a32_word(code, jump->offsets[0]);

	if (matches(word, 0xfffffff0, 0xe08ff100) && a32_distance_table(code, jump, table))
		return true;
	*table = (struct jump_table){
		.address = code->address + jump->offsets[0] + 8,
		.entry_size = 4,
		.is_in_code = true,
		.holds_jumps = matches(word, 0x0ffffff0, 0x008ff100),
	};
	table->count = a32_case_count(code, jump, 0, field(word, 3, 0));
	return table->holds_jumps ? table->count : matches(word, 0x0ffffff0, 0x079ff100);
}

/* cmp index, #LAST; bhi DEFAULT; tbb [pc, index], or tbh; then the table. */
static bool thumb_jump_table(const struct code *code, const struct lead_up *jump,
			     struct jump_table *table)
{
	uint64_t next = code->address + jump->offsets[0] + 4;
	uint32_t word;

	if (thumb_fetch(code, jump->offsets[0], &word) != 4 ||
	    !matches(word, 0xffffffe0, 0xe8dff000))
		return false;
	*table = (struct jump_table){.address = next,
				     .base = next,
				     .entry_size = flag(word, 4) ? 2 : 1,
				     .shift = 1,
				     .is_in_code = true};
	for (size_t i = 1; i < jump->count && !table->count; i++) {
		uint32_t index = field(word, 3, 0);
		uint32_t before;
		size_t length = thumb_fetch(code, jump->offsets[i], &before);

		if (length == 2 ? index < 8 && matches(before, 0xff00, 0x2800 | index << 8)
				: matches(before, 0xffffff00, 0xf1b00f00 | index << 16))
			table->count = field(before, 7, 0) + 1;
	}
	return table->count;
}

bool arm_jump_table(const struct code *code, const struct lead_up *jump, struct jump_table *table)
{
	return (code->is_compact ? thumb_jump_table : a32_jump_table)(code, jump, table);
}
