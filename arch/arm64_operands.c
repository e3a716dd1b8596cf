#include "arch/arm64_operands.h"

#include "arch/decoding.h"

static uint32_t word_at(const struct code *code, size_t offset)
{
	uint32_t word;

	fetch_word(code, offset, false, &word);
	return word;
}

static struct store store_at(uint32_t word, uint32_t size, int64_t offset)
{
	return (struct store){STORE_AT_OFFSET, (uint16_t)field(word, 9, 5), (uint16_t)size, offset};
}

struct store arm64_store(const struct code *code, size_t offset)
{
	const struct store none = {.kind = STORE_NONE};
	uint32_t word = word_at(code, offset);
	uint32_t size = 1U << field(word, 31, 30);

	if (matches(word, 0xfff80000, 0xd5080000) || matches(word, 0xff000000, 0xd4000000) ||
	    matches(word, 0x1e000000, 0x04000000)) /* caches, exceptions, scalable vectors */
		return (struct store){0};
	if (!matches(word, 0x0a000000, 0x08000000) || matches(word, 0x3b000000, 0x18000000))
		return none;
	if (matches(word, 0x3e000000, 0x28000000)) { /* a pair of integers */
		size = flag(word, 31) ? 8 : 4;
		bool moves_base_later = field(word, 24, 23) == 1;

		return flag(word, 22)
			       ? none
			       : store_at(word, 2 * size,
					  moves_base_later ? 0 : size * signed_field(word, 21, 15));
	}
	if (matches(word, 0x3f000000, 0x39000000)) /* a scaled offset */
		return field(word, 23, 22)
			       ? none
			       : store_at(word, size, (int64_t)size * field(word, 21, 10));
	if (matches(word, 0x3f200000, 0x38000000)) /* a small offset */
		return field(word, 23, 22)
			       ? none
			       : store_at(word, size,
					  field(word, 11, 10) == 1 ? 0
								   : signed_field(word, 20, 12));
	if (matches(word, 0x3f200c00, 0x38200800)) /* a register's offset */
		return field(word, 23, 22) ? none : (struct store){0};
	/* An exclusive or acquiring load. */
	return matches(word, 0x3f600000, 0x08400000) ? none : (struct store){0};
}

/* The nearest instruction of a kind, from `*at` on, that has a register as its result. */
static bool find_setter(const struct code *code, const struct lead_up *jump, size_t *at,
			uint32_t mask, uint32_t value, uint32_t result, uint32_t *word)
{
	for (; *at < jump->count; ++*at) {
		*word = word_at(code, jump->offsets[*at]);
		if (matches(*word, mask | 31, value | result))
			return true;
	}
	return false;
}

/* What adr adds to its own address, and adrp, in pages, to its page's. */
static int64_t adr_distance(uint32_t word)
{
	return as_signed(field(word, 23, 5) << 2 | field(word, 30, 29), 21);
}

/* That of the `cmp index, #LAST` before a branch; or 0. */
static uint32_t count_before(const struct code *code, size_t branch)
{
	enum {
		FURTHEST = 32
	};

	for (size_t back = 4; back <= branch && back <= FURTHEST; back += 4) {
		uint32_t word = word_at(code, branch - back);

		if (matches(word, 0x7fc0001f, 0x7100001f))
			return field(word, 21, 10) + 1;
	}
	return 0;
}

/*
 * A bounds check either branches away if the index is higher, or to here if it is not. What lies
 * above an unconditional jump may be the check of another table.
 */
static uint32_t checked_count(const struct code *code, const struct lead_up *jump, size_t at)
{
	enum {
		REACH = 1 << 15
	};
	size_t load = jump->offsets[at];
	size_t start = load;

	for (; at < jump->count; start = jump->offsets[at++]) {
		uint32_t word = word_at(code, jump->offsets[at]);

		if (matches(word, 0xff00001f, 0x54000008))
			return count_before(code, jump->offsets[at]);
		if (matches(word, 0xfc000000, 0x14000000) || matches(word, 0xffbffc1f, 0xd61f0000))
			break;
	}
	for (size_t from = load > REACH ? load - REACH : 0;
	     from < load + REACH && from < code->size; from += 4) {
		uint32_t word = word_at(code, from);
		size_t target = from + (size_t)(4 * signed_field(word, 23, 5));

		if (matches(word, 0xff00001f, 0x54000009) && target >= start && target <= load)
			return count_before(code, from);
	}
	return 0;
}

/*
 *	adrp t, TABLE; add t, t, :lo12:TABLE; ldrb e, [t, index]
 *	adr b, BASE; add r, b, e, sxtb #2; br r
 */
bool arm64_jump_table(const struct code *code, const struct lead_up *jump, struct jump_table *table)
{
	uint32_t branch = word_at(code, jump->offsets[0]);
	uint32_t sum;
	uint32_t base;
	uint32_t load;
	uint32_t low;
	uint32_t page;
	size_t at = 1;

	if (!find_setter(code, jump, &at, 0xffc00000, 0x8b000000, field(branch, 9, 5), &sum))
		return false;
	size_t base_at = ++at;

	if (!find_setter(code, jump, &base_at, 0x9f000000, 0x10000000, field(sum, 9, 5), &base) ||
	    !find_setter(code, jump, &at, 0x3fe00c00, 0x38600800, field(sum, 20, 16), &load))
		return false;
	uint32_t count = checked_count(code, jump, at);

	if (!find_setter(code, jump, &at, 0xffc00000, 0x91000000, field(load, 9, 5), &low) ||
	    !find_setter(code, jump, &at, 0x9f000000, 0x90000000, field(low, 9, 5), &page))
		return false;
	*table = (struct jump_table){
		.address = ((code->address + jump->offsets[at]) & ~UINT64_C(0xfff)) +
			   (uint64_t)(4096 * adr_distance(page)) + field(low, 21, 10),
		.base = code->address + jump->offsets[base_at] + (uint64_t)adr_distance(base),
		.count = count,
		.entry_size = (uint8_t)(1U << field(load, 31, 30)),
		.shift = (uint8_t)field(sum, 12, 10),
		.is_signed = flag(sum, 21) && flag(sum, 15),
	};
	/* Any byte would pass for an entry. */
	return count;
}
