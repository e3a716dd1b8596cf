#include "resolver/debuginfo/dwarf/unit_headers.h"

#include <stdio.h>

#include "resolver/base/str.h"

enum {
	NEWEST_VERSION = 5,
	/* A higher number is more likely to be damage than a standard to come. */
	LAST_PLAUSIBLE_VERSION = 9,
};

struct cursor cursor_take_record(struct cursor *cursor, uint8_t *offset_size)
{
	uint64_t length = cursor_uint(cursor, 4);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	if (length == UINT32_MAX)
		length = cursor_uint(cursor, 8);
	return cursor_at(cursor_take(cursor, length), 0, cursor->big_endian);
}

static bool is_named(const struct section *section, const char *name, const char *suffix)
{
	char full[32];

	snprintf(full, sizeof(full), ".debug_%s%s", name, suffix);
	return str_equal(section->name, full);
}

static struct bytes debug_section(const struct elf_file *elf, const char *name, const char *suffix)
{
	char full[32];

	snprintf(full, sizeof(full), ".debug_%s%s", name, suffix);
	return elf_section_bytes(elf, full);
}

struct dwarf_file dwarf_file_of(const struct elf_file *elf, const char *suffix)
{
	return (struct dwarf_file){
		.info = debug_section(elf, "info", suffix),
		.types = debug_section(elf, "types", suffix),
		.abbrev = debug_section(elf, "abbrev", suffix),
		.str = debug_section(elf, "str", suffix),
		.line_str = debug_section(elf, "line_str", suffix),
		.str_offsets = debug_section(elf, "str_offsets", suffix),
		.addr = debug_section(elf, "addr", suffix),
		.line = debug_section(elf, "line", suffix),
		.loc = debug_section(elf, "loc", suffix),
		.loclists = debug_section(elf, "loclists", suffix),
		.ranges = debug_section(elf, "ranges", suffix),
		.rnglists = debug_section(elf, "rnglists", suffix),
		.is_split = *suffix,
	};
}

static bool is_within_limits(struct unit *unit)
{
	if (unit->version > NEWEST_VERSION && unit->version <= LAST_PLAUSIBLE_VERSION)
		unit->common.limit = xprintf("is of version %u, and the newest that is read is %d",
					     unit->version, NEWEST_VERSION);
	else if (unit->bytes.size > UINT32_MAX)
		unit->common.limit = xstrdup("is in a unit of over 4 GB, which is the limit");
	return !unit->common.limit;
}

bool unit_take(struct cursor *cursor, bool is_in_types, const struct dwarf_file *file,
	       struct unit *unit)
{
	const uint8_t *start = cursor->at;
	struct cursor header = cursor_take_record(cursor, &unit->offset_size);

	if (cursor->overrun)
		return false;
	unit->home = unit->file = file;
	unit->big_endian = cursor->big_endian;
	unit->extent = unit->bytes = (struct bytes){start, (size_t)(cursor->at - start)};
	unit->kind = is_in_types ? DW_UT_type : DW_UT_compile;
	unit->version = (uint16_t)cursor_uint(&header, 2);
	if (!is_within_limits(unit))
		return false;
	if (unit->version >= 5) {
		unit->kind = cursor_u8(&header);
		unit->address_size = cursor_u8(&header);
	}
	unit->abbrev_offset = cursor_uint(&header, unit->offset_size);
	if (unit->version < 5)
		unit->address_size = cursor_u8(&header);
	if (unit->kind != DW_UT_compile && unit->kind != DW_UT_partial)
		unit->signature = cursor_uint(&header, 8);
	if (unit_is_of_type(unit))
		unit->type_offset = (uint32_t)cursor_uint(&header, unit->offset_size);
	if (header.overrun || unit->version < 2 || unit->version > NEWEST_VERSION ||
	    (unit->address_size != 4 && unit->address_size != 8))
		return false;
	unit->root = (uint32_t)(header.at - start);
	return true;
}

static bool list_section(struct cursor cursor, bool is_in_types, struct dwarf_file *file,
			 unit_vec *types, char **limit)
{
	struct bytes section = {cursor.at, cursor_left(&cursor)};

	while (cursor_left(&cursor)) {
		struct unit unit = {0};

		if (!unit_take(&cursor, is_in_types, file, &unit)) {
			if (!unit.common.limit)
				return false;
			free(*limit);
			*limit = unit.common.limit;
		} else if (unit_is_of_type(&unit)) {
			vec_push(NULL, types, unit);
		} else if (!file->units.count || file->info.data == section.data) {
			/* References count from the start of the one section that has these. */
			file->info = section;
			vec_push(NULL, &file->units, unit);
		} else {
			return false;
		}
	}
	return true;
}

bool file_list_units(const struct elf_file *elf, const char *suffix, struct dwarf_file *file,
		     unit_vec *types, char **limit)
{
	bool is_whole = true;

	for (size_t i = 0; i < elf->section_count; i++) {
		const struct section *section = &elf->sections[i];
		bool is_in_types = is_named(section, "types", suffix);

		if (is_in_types || is_named(section, "info", suffix))
			is_whole &=
				list_section(cursor_at(section_bytes(section), 0, elf->big_endian),
					     is_in_types, file, types, limit);
	}
	return is_whole;
}

void units_adopt(unit_vec *units, struct dwarf *dwarf)
{
	vec_each(unit, units) {
		unit->dwarf = dwarf;
		unit->common.reader = dwarf->store.reader;
		unit->common.image = dwarf->image;
	}
}

static int compare_signatures(const void *left, const void *right)
{
	return COMPARE(((const struct unit *)left)->signature,
		       ((const struct unit *)right)->signature);
}

void type_units_sort(unit_vec *types)
{
	vec_sort_unique(types, compare_signatures);
}

struct unit *type_unit_signed(const unit_vec *types, uint64_t signature)
{
	size_t at = partition_point(types->items, types->count, unit, unit->signature < signature);

	return at < types->count && types->items[at].signature == signature ? &types->items[at]
									    : NULL;
}
