/*
 * BTF is a header, records that are numbered by their order, and strings. It is read in place.
 *
 * libbpf would do this much, but not Debian 12's: it takes a module's BTF only from a file, where
 * ours may have been unpacked in memory, and it refuses a newer header in the other byte order.
 */
#include "resolver/debuginfo/btf/btf_table.h"

enum {
	MAGIC = 0xeb9f,
	VERSION = 1,
	MAX_RECORDS = 1 << 24,
	MAX_STRING_BYTES = 1 << 30,
};

/* How many words follow the three that every record has: once, and for each item. */
static const struct {
	uint8_t once, each;
} extents[BTF_KINDS] = {
	[BTF_INT] = {1, 0},	 [BTF_ARRAY] = {3, 0},	 [BTF_STRUCT] = {0, 3},
	[BTF_UNION] = {0, 3},	 [BTF_ENUM] = {0, 2},	 [BTF_PROTOTYPE] = {0, 2},
	[BTF_VARIABLE] = {1, 0}, [BTF_SECTION] = {0, 3}, [BTF_DECLARATION_TAG] = {1, 0},
	[BTF_ENUM64] = {0, 3},
};

static uint32_t kind_in(uint32_t info)
{
	return info >> 24 & 0x7f;
}

static uint32_t count_in(uint32_t info)
{
	return info & 0xffffff;
}

static uint64_t rest_size(uint32_t info)
{
	return sizeof(uint32_t) * (extents[kind_in(info)].once +
				   (uint64_t)extents[kind_in(info)].each * count_in(info));
}

/* The header has an offset, which counts from its own end, and a size. */
static struct bytes take_area(struct cursor *header, struct bytes bytes, uint64_t header_size)
{
	struct cursor area = cursor_at(bytes, header_size + cursor_uint(header, 4), false);
	struct bytes taken = cursor_take(&area, cursor_uint(header, 4));

	header->overrun |= area.overrun;
	return taken;
}

static bool read_header(struct btf_table *table, struct bytes bytes, struct error *error)
{
	table->big_endian = bytes.size && bytes.data[0] == MAGIC >> 8;
	struct cursor header = cursor_at(bytes, 0, table->big_endian);

	if (cursor_uint(&header, 2) != MAGIC)
		return error_fail(error, ENOEXEC, "does not begin as BTF does");
	uint8_t version = cursor_u8(&header);

	cursor_u8(&header);
	uint64_t header_size = cursor_uint(&header, 4);

	table->records = take_area(&header, bytes, header_size);
	table->strings = take_area(&header, bytes, header_size);
	if (header.overrun)
		return error_fail(error, ENOEXEC, "is truncated");
	if (version != VERSION)
		return error_fail(error, ENOEXEC, "has the unknown version %u", version);
	if (table->strings.size > MAX_STRING_BYTES)
		return error_fail(error, EFBIG,
				  "has more than %d MiB of strings, which is the limit",
				  MAX_STRING_BYTES >> 20);
	if (table->strings.size && table->strings.data[table->strings.size - 1])
		return error_fail(error, ENOEXEC, "has damaged strings");
	return true;
}

bool btf_table_read(struct btf_table *table, struct bytes bytes, struct error *error)
{
	*table = (struct btf_table){.first_id = 1};
	if (!read_header(table, bytes, error))
		return false;
	struct cursor cursor = cursor_at(table->records, 0, table->big_endian);

	while (cursor_left(&cursor)) {
		vec_push(NULL, &table->offsets, (uint32_t)(cursor.at - table->records.data));
		cursor_uint(&cursor, 4);
		uint32_t info = (uint32_t)cursor_uint(&cursor, 4);

		uint64_t size = cursor_uint(&cursor, 4);
		struct cursor rest = cursor;

		table->has_signed_enums |= kind_in(info) == BTF_ENUM && info >> 31;
		table->has_signed_chars |= kind_in(info) == BTF_INT && size == 1 &&
					   cursor_uint(&rest, 4) & BTF_INT_IS_SIGNED;
		if (!cursor.overrun && (!kind_in(info) || kind_in(info) >= BTF_KINDS))
			return error_fail(
				error, ENOEXEC,
				"is damaged or too new: record %zu has the unknown kind %u",
				table->offsets.count, kind_in(info));
		cursor_take(&cursor, cursor.overrun ? 0 : rest_size(info));
		if (table->offsets.count > MAX_RECORDS)
			return error_fail(error, EFBIG,
					  "has more than %d records, which is the limit",
					  MAX_RECORDS);
		if (cursor.overrun)
			return error_fail(error, ENOEXEC, "is damaged at record %zu",
					  table->offsets.count);
	}
	return true;
}

/* Any other begins with the empty string, which a split one has from its base. */
bool btf_table_is_split(const struct btf_table *table)
{
	return !table->strings.size || table->strings.data[0];
}

void btf_table_continue(struct btf_table *table, const struct btf_table *base)
{
	table->base = base;
	table->has_signed_enums |= base->has_signed_enums;
	table->has_signed_chars |= base->has_signed_chars;
	table->first_id = btf_end_id(base);
	table->first_string = (uint32_t)base->strings.size;
}

void btf_table_release(struct btf_table *table)
{
	free(table->offsets.items);
	*table = (struct btf_table){0};
}

const char *btf_string(const struct btf_table *table, uint32_t offset)
{
	if (offset < table->first_string)
		table = table->base;
	offset -= table->first_string;
	if (offset >= table->strings.size || !table->strings.data[offset])
		return NULL;
	return (const char *)table->strings.data + offset;
}

struct btf_record btf_record(const struct btf_table *table, uint32_t id)
{
	if (id < table->first_id && table->base)
		table = table->base;
	if (id < table->first_id || id >= btf_end_id(table))
		return (struct btf_record){0};
	struct btf_record record = {
		.rest = cursor_at(table->records, table->offsets.items[id - table->first_id],
				  table->big_endian),
	};

	record.name = btf_string(table, btf_word(&record));
	uint32_t info = btf_word(&record);

	record.size = btf_word(&record);
	/* The file may have been rewritten since it was first walked. */
	if (kind_in(info) >= BTF_KINDS || rest_size(info) > cursor_left(&record.rest))
		return (struct btf_record){0};
	record.kind = kind_in(info);
	record.count = count_in(info);
	record.flag = info >> 31;
	return record;
}
