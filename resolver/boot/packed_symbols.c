/*
 * kallsyms is a few arrays with no header:
 *
 *     [addresses]  count  names  markers  [order by name]  tokens  token index  [addresses]
 *
 * A name is a length and that many tokens, and a marker is the offset of every 256th name. Where
 * the addresses are, and how they are written, has changed four times, and stable kernels backport
 * such changes. So nothing goes by the version. The tokens are found by those of the ten digits,
 * and the count by going back until the names behind it lead to their own markers. Then each way to
 * write addresses is tried, and the one that gives an ascending list is taken.
 */
#include "resolver/boot/packed_symbols.h"

#include <ctype.h>

enum {
	TOKEN_COUNT = 256,
	NAMES_PER_MARKER = 256,
	LONGEST_NAME = 1024,
	MAX_NAME_BYTES = 64 << 20,
	/* For all trials together, so that no file takes long. */
	MAX_STEPS = 64 << 20,
	/* From an address that is relative to its own entry. */
	FARTHEST_SYMBOL = 256 << 20,
};

struct reading {
	struct bytes bytes;
	size_t word;
	bool big_endian;
	size_t steps;
	struct bytes tokens[TOKEN_COUNT];
	size_t count;
	size_t count_at;
	size_t names_at;
	size_t end; /* of the arrays that are known so far */
	struct packed_symbols found;
};

static uint64_t number_at(const struct reading *reading, size_t offset, size_t size)
{
	return bytes_uint(reading->bytes, offset, size, reading->big_endian);
}

static size_t align_up(size_t offset, size_t alignment)
{
	return (offset + alignment - 1) / alignment * alignment;
}

static bool has_steps_left(const struct reading *reading)
{
	return reading->steps < MAX_STEPS;
}

static struct bytes take_token(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	size_t length =
		start ? strnlen((const char *)start, MIN(cursor_left(cursor), LONGEST_NAME)) : 0;

	cursor_take(cursor, length + 1);
	return (struct bytes){start, length};
}

static bool index_fits(struct reading *reading, size_t index_at, size_t digits_at)
{
	size_t start = digits_at - (size_t)number_at(reading, index_at + 2 * (size_t)'0', 2);
	struct cursor table = cursor_at(reading->bytes, start, false);

	for (size_t i = 0; i < TOKEN_COUNT; i++) {
		if (table.overrun || (size_t)(table.at - reading->bytes.data) !=
					     start + number_at(reading, index_at + 2 * i, 2))
			return false;
		reading->tokens[i] = take_token(&table);
	}
	reading->end = index_at + 2 * (size_t)TOKEN_COUNT;
	return !table.overrun;
}

static bool read_tokens(struct reading *reading, size_t digits_at)
{
	struct cursor table = cursor_at(reading->bytes, digits_at, false);

	for (size_t i = '0'; i < TOKEN_COUNT; i++)
		reading->steps += 1 + take_token(&table).size;
	size_t end = (size_t)(table.at - reading->bytes.data);

	return !table.overrun && (index_fits(reading, align_up(end, 4), digits_at) ||
				  index_fits(reading, align_up(end, 8), digits_at));
}

/* Empty if there is none. Its length has a second byte if it needs one. */
static struct bytes take_name(struct cursor *names)
{
	size_t length = cursor_u8(names);

	if (length & 0x80)
		length = (length & 0x7f) | (size_t)cursor_u8(names) << 7;
	return length > LONGEST_NAME ? (struct bytes){0} : cursor_take(names, length);
}

static bool markers_fit(const struct reading *reading, const u32_vec *markers, size_t at,
			size_t size)
{
	for (size_t i = 0; i < markers->count; i++) {
		if (at + (i + 1) * size > reading->bytes.size ||
		    number_at(reading, at + i * size, size) != markers->items[i])
			return false;
	}
	return true;
}

/* Whether `count` names lie between `names_at` and `limit`, with their markers behind them. */
static bool names_fit(struct reading *reading, size_t limit, u32_vec *markers)
{
	const uint8_t *start = reading->bytes.data + reading->names_at;
	struct cursor names =
		cursor_at((struct bytes){reading->bytes.data, limit}, reading->names_at, false);

	markers->count = 0;
	for (size_t i = 0; i < reading->count; i++, reading->steps++) {
		size_t offset = (size_t)(names.at - start);
		struct bytes name = take_name(&names);

		if (!name.size || !reading->tokens[*name.data].size ||
		    !(isalpha(*reading->tokens[*name.data].data) || *name.data == '?'))
			return false;
		if (i % NAMES_PER_MARKER == 0)
			vec_push(NULL, markers, (uint32_t)offset);
	}
	size_t end = (size_t)(names.at - reading->bytes.data);
	const size_t word = reading->word;
	/* They were words before 4.20, and are aligned as words until 7.0. */
	const size_t forms[][2] = {{4, 4}, {word, 4}, {word, word}};

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		size_t at = align_up(end, forms[i][0]);

		if (markers_fit(reading, markers, at, forms[i][1])) {
			reading->end = MAX(reading->end, at + markers->count * forms[i][1]);
			return true;
		}
	}
	return false;
}

static bool expand_names(struct reading *reading, struct arena *arena)
{
	struct cursor names = cursor_at(reading->bytes, reading->names_at, false);
	symbol_list *symbols = &reading->found.symbols;
	size_t total = 0;

	symbols->items = arena_alloc(arena, reading->count, sizeof(*symbols->items));
	symbols->count = symbols->capacity = reading->count;
	vec_each(symbol, symbols) {
		struct bytes packed = take_name(&names);
		char name[LONGEST_NAME];
		size_t length = 0;

		for (size_t i = 0; i < packed.size; i++) {
			struct bytes token = reading->tokens[packed.data[i]];

			if (token.size > sizeof(name) - length)
				return false;
			memcpy(name + length, token.data, token.size);
			length += token.size;
		}
		total += length;
		reading->steps += length / 4;
		if (!length || total > MAX_NAME_BYTES)
			return false;
		symbol->letter = name[0];
		symbol->name = arena_strndup(arena, name + 1, length - 1);
	}
	return true;
}

/* Each of these sets the addresses from an array at an offset, and returns where its data ends. */
typedef size_t address_reader(struct reading *reading, size_t at);

/*
 * From a base that follows them, which is the lowest address. On x86_64, where per-CPU symbols were
 * below that, theirs stand as they are, and all others count downwards from -1.
 */
static size_t read_from_base(struct reading *reading, size_t at)
{
	struct listed_symbol *symbols = reading->found.symbols.items;
	size_t base_at = align_up(at + 4 * reading->count, reading->word);
	uint64_t base = number_at(reading, base_at, reading->word);
	bool counts_down =
		reading->word == 8 && number_at(reading, at + 4 * (reading->count - 1), 4) >> 31;

	if (!counts_down && number_at(reading, at, 4) >= FARTHEST_SYMBOL)
		return 0;
	for (size_t i = 0; i < reading->count; i++) {
		uint64_t entry = number_at(reading, at + 4 * i, 4);

		if (counts_down)
			symbols[i].address = entry >> 31 ? base + (uint32_t)~entry : entry;
		else
			symbols[i].address = base + entry;
	}
	reading->found.origin = base ? ORIGIN_ZERO : ORIGIN_RELOCATED;
	reading->found.pointer_at = base_at;
	return base_at + reading->word;
}

/* Since 7.0. Code comes before constants, so the first is negative. */
static size_t read_from_entries(struct reading *reading, size_t at)
{
	int64_t first = sign_extend(number_at(reading, at, 4), 32);

	if (first >= 0 || first < -FARTHEST_SYMBOL)
		return 0;
	for (size_t i = 0; i < reading->count; i++, at += 4)
		reading->found.symbols.items[i].address =
			at + (uint64_t)sign_extend(number_at(reading, at, 4), 32);
	reading->found.origin = ORIGIN_BYTES;
	return at;
}

static size_t read_whole(struct reading *reading, size_t at)
{
	for (size_t i = 0; i < reading->count; i++, at += reading->word)
		reading->found.symbols.items[i].address = number_at(reading, at, reading->word);
	reading->found.origin = ORIGIN_ZERO;
	return at;
}

static bool addresses_fit(const struct reading *reading)
{
	const symbol_list *symbols = &reading->found.symbols;
	/* Those before the bytes have wrapped around. */
	uint64_t lowest = reading->found.origin == ORIGIN_BYTES ? symbols->items[0].address : 0;
	size_t distinct = 1;

	for (size_t i = 1; i < symbols->count; i++) {
		if (symbols->items[i].address - lowest < symbols->items[i - 1].address - lowest)
			return false;
		distinct += symbols->items[i].address != symbols->items[i - 1].address;
	}
	return distinct > MAX(symbols->count / 4, 1);
}

static bool read_addresses(struct reading *reading)
{
	const size_t word = reading->word;
	const size_t before = reading->count_at / word * word;
	const size_t after = align_up(reading->end, 4);
	const struct {
		address_reader *read;
		size_t at;
	} layouts[] = {
		{read_from_base, before - word - align_up(4 * reading->count, word)},
		{read_from_entries, after},
		{read_from_base, align_up(after, word)},
		{read_whole, before - word * reading->count},
		{read_whole, align_up(after, word)},
	};

	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		size_t at = layouts[i].at;
		size_t end = at < reading->bytes.size ? layouts[i].read(reading, at) : 0;

		reading->steps += reading->count;
		if (end && end <= reading->bytes.size && addresses_fit(reading)) {
			reading->found.extent =
				(struct range){MIN(at, before), MAX(end, reading->end)};
			return true;
		}
	}
	return false;
}

/* Tries each place for the count from `from` back. The names end before `limit`. */
static bool read_symbols(struct reading *reading, size_t from, size_t limit, struct arena *arena)
{
	const size_t tokens_end = reading->end;
	u32_vec markers = {0};
	bool is_read = false;

	for (size_t behind = from / 4 * 4; !is_read && behind && has_steps_left(reading);
	     behind -= 4, reading->steps++) {
		reading->count_at = behind - 4;
		reading->count = (size_t)number_at(reading, reading->count_at, 4);
		if (reading->count < 2 ||
		    reading->count > MIN((limit - behind) / 2, MAX_LISTED_SYMBOLS))
			continue;
		/* No name is empty, so a zero is padding, or the other half of a long. */
		reading->names_at = number_at(reading, behind, 4) ? behind : behind + 4;
		reading->end = tokens_end;
		is_read = names_fit(reading, limit, &markers) && expand_names(reading, arena) &&
			  listed_named(&reading->found.symbols, "_stext") &&
			  read_addresses(reading);
	}
	free(markers.items);
	return is_read;
}

static bool read_compressed(struct reading *reading, struct arena *arena)
{
	static const char digits[] = {'0', 0, '1', 0, '2', 0, '3', 0, '4', 0,
				      '5', 0, '6', 0, '7', 0, '8', 0, '9', 0};

	for (size_t at = 0;
	     has_steps_left(reading) &&
	     (at = bytes_find(reading->bytes, at, digits, sizeof(digits))) != SIZE_MAX;
	     at++) {
		if (!read_tokens(reading, at))
			continue;
		size_t start = (size_t)(reading->tokens[0].data - reading->bytes.data);

		if (read_symbols(reading, start, start, arena))
			return true;
	}
	return false;
}

/* OpenWrt leaves the names plain, since the whole kernel then compresses better. */
static bool read_plain(struct reading *reading, struct arena *arena)
{
	static const char anchor[] = "\7T_stext";

	for (size_t at = 0;
	     has_steps_left(reading) &&
	     (at = bytes_find(reading->bytes, at, anchor, strlen(anchor))) != SIZE_MAX;
	     at++) {
		uint8_t *characters = arena_alloc(arena, TOKEN_COUNT, 1);

		for (size_t i = 0; i < TOKEN_COUNT; i++) {
			characters[i] = (uint8_t)i;
			reading->tokens[i] = (struct bytes){&characters[i], 1};
		}
		reading->end = 0;
		if (read_symbols(reading, at, reading->bytes.size, arena))
			return true;
	}
	return false;
}

struct packed_symbols packed_symbols_find(const struct elf_file *file, struct bytes bytes,
					  struct arena *arena)
{
	struct reading reading = {bytes, file->word_size, file->big_endian, .steps = 0};

	if (read_compressed(&reading, arena) || read_plain(&reading, arena))
		return reading.found;
	return (struct packed_symbols){0};
}
