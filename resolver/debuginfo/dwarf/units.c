#include "resolver/debuginfo/dwarf/units.h"

#include <stdio.h>

#include "resolver/base/text.h"
#include "resolver/debuginfo/dwarf/abbrev.h"
#include "resolver/debuginfo/dwarf/die.h"
#include "resolver/locate/split_units.h"

struct split_file {
	struct elf_file *elf;
	struct dwarf_file file;
};

struct cursor cursor_take_record(struct cursor *cursor, uint8_t *offset_size)
{
	uint64_t length = cursor_uint(cursor, 4);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	if (length == UINT32_MAX)
		length = cursor_uint(cursor, 8);
	return cursor_at(cursor_take(cursor, length), 0, cursor->big_endian);
}

static struct bytes debug_section(const struct elf_file *elf, const char *name, const char *suffix)
{
	char full[32];

	snprintf(full, sizeof(full), ".debug_%s%s", name, suffix);
	return elf_section_bytes(elf, full);
}

static struct dwarf_file find_sections(const struct elf_file *elf, const char *suffix)
{
	return (struct dwarf_file){
		.info = debug_section(elf, "info", suffix),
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
	};
}

struct header {
	uint8_t type;
	uint64_t abbrev_offset;
	uint64_t identity; /* a type's signature, or what ties a skeleton to its split unit */
};

/* Reads the header at the start of `unit->bytes`. */
static bool read_header(struct unit *unit, struct header *header)
{
	struct cursor whole = cursor_at(unit->bytes, 0, unit->big_endian);
	struct cursor cursor = cursor_take_record(&whole, &unit->offset_size);

	*header = (struct header){.type = DW_UT_compile};
	unit->version = (uint16_t)cursor_uint(&cursor, 2);
	if (unit->version >= 5) {
		header->type = cursor_u8(&cursor);
		unit->address_size = cursor_u8(&cursor);
	}
	header->abbrev_offset = cursor_uint(&cursor, unit->offset_size);
	if (unit->version < 5)
		unit->address_size = cursor_u8(&cursor);
	if (header->type != DW_UT_compile && header->type != DW_UT_partial)
		header->identity = cursor_uint(&cursor, 8);
	if (header->type == DW_UT_type || header->type == DW_UT_split_type)
		unit->type_offset = (uint32_t)cursor_uint(&cursor, unit->offset_size);
	if (cursor.overrun || unit->version < 2 || unit->version > 5 ||
	    (unit->address_size != 4 && unit->address_size != 8) || unit->bytes.size > UINT32_MAX)
		return false;
	unit->root = (uint32_t)(cursor.at - unit->bytes.data);
	return true;
}

static struct bytes take_unit(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	uint8_t offset_size;

	cursor_take_record(cursor, &offset_size);
	return cursor->overrun ? (struct bytes){0}
			       : (struct bytes){start, (size_t)(cursor->at - start)};
}

static void list_units(struct dwarf *dwarf, struct dwarf_file *file)
{
	struct cursor cursor = cursor_at(file->info, 0, dwarf->image->big_endian);

	while (cursor_left(&cursor)) {
		struct unit unit = {.dwarf = dwarf, .home = file, .file = file};
		struct header header;

		unit.common = (struct debug_unit){.reader = dwarf->store.reader,
						  .image = dwarf->image,
						  .number = dwarf->store.unit_count};
		unit.big_endian = cursor.big_endian;
		unit.extent = unit.bytes = take_unit(&cursor);
		if (!read_header(&unit, &header)) {
			dwarf->store.is_damaged = true;
			return;
		}
		unit.signature = unit.type_offset ? header.identity : 0;
		vec_push(NULL, &file->units, unit);
		dwarf->store.unit_count++;
	}
}

void units_list(struct dwarf *dwarf)
{
	const struct image *image = dwarf->image;
	dwarf->main = find_sections(image->debug, "");
	list_units(dwarf, &dwarf->main);
	if (image->shared_debug) {
		dwarf->shared = find_sections(image->shared_debug, "");
		list_units(dwarf, &dwarf->shared);
	}
}

void units_release(struct dwarf_file *file)
{
	vec_each(unit, &file->units) {
		free(unit->abbrevs.items);
		free(unit->common.problem);
		if (unit->split)
			elf_file_close(unit->split->elf);
		free(unit->split);
	}
	free(file->units.items);
}

/* Of several options that begin alike, the last one counts. */
static const char *last_option(const char *producer, const char *beginning)
{
	const char *last = NULL;

	for (const char *at = producer; (at = strstr(at, beginning)); at++)
		last = at;
	return last;
}

static bool is_optimised(const char *producer)
{
	const char *level = last_option(producer, " -O");

	return level && !str_starts_with(level, " -O0");
}

static bool is_untracked(const char *producer)
{
	return is_optimised(producer) && (strstr(producer, " -fno-var-tracking ") ||
					  str_ends_with(producer, " -fno-var-tracking"));
}

static enum language language_of(uint64_t code)
{
	switch (code) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Mips_Assembler:
		return LANGUAGE_ASSEMBLY;
	default:
		return LANGUAGE_OTHER;
	}
}

static void read_description(struct unit *unit, struct die root)
{
	const char *producer = die_string(root, DW_AT_producer);

	unit->name = die_string(root, DW_AT_name);
	unit->common.is_gcc = producer && str_starts_with(producer, "GNU ");
	if (unit->common.is_gcc) {
		/* "GNU C11 12.2.0 OPTION..." */
		const char *version = strchrnul(producer + strlen("GNU "), ' ');

		unit->common.gcc_version = (uint8_t)MIN(strtoul(version, NULL, 10), UINT8_MAX);
		unit->common.tracks_assignments = !strstr(producer, " -fno-var-tracking");
		unit->common.is_untracked = is_untracked(producer);
		unit->common.is_unoptimised = strstr(producer, " -") && !is_optimised(producer);
	}
	unit->common.language = language_of(die_number(root, DW_AT_language, 0));
}

/* A split file's tables have one contribution each, which starts after its header. */
static void use_split_bases(struct unit *unit, uint64_t skeleton_ranges_base)
{
	uint64_t length_size = unit->offset_size == 8 ? 12 : 4;

	unit->str_offsets_base = unit->version >= 5 ? length_size + 4 : 0;
	unit->loclists_base = length_size + 8;
	unit->ranges_base = unit->version >= 5 ? length_size + 8 : skeleton_ranges_base;
}

static void join_split_unit(struct unit *unit, struct die skeleton, const char *name,
			    uint64_t identity)
{
	uint64_t ranges_base = die_number(skeleton, DW_AT_GNU_ranges_base, 0);
	struct error error;
	struct elf_file *elf = split_unit_open(unit->dwarf->image, unit->compile_dir, name, &error);

	identity = die_number(skeleton, DW_AT_GNU_dwo_id, identity);
	if (!elf) {
		unit->common.problem = xstrdup(error.text);
		return;
	}
	unit->split = xcalloc(1, sizeof(*unit->split));
	*unit->split = (struct split_file){elf, find_sections(elf, ".dwo")};
	unit->file = &unit->split->file;

	for (struct cursor units = cursor_at(unit->file->info, 0, unit->big_endian);
	     cursor_left(&units);) {
		struct header header;

		unit->bytes = take_unit(&units);
		if (!read_header(unit, &header))
			break;
		abbrevs_read(unit, header.abbrev_offset);
		use_split_bases(unit, ranges_base);
		if (die_number(unit_root(unit), DW_AT_GNU_dwo_id, header.identity) == identity) {
			read_description(unit, unit_root(unit));
			return;
		}
	}
	unit->abbrevs.count = 0;
	unit->common.problem = xprintf("%s: is from another build", elf->mapping->path);
}

static void *make_ready(void *context)
{
	struct unit *unit = context;
	struct header header;
	struct attribute attribute;

	if (!read_header(unit, &header))
		return unit;
	abbrevs_read(unit, header.abbrev_offset);
	struct die root = unit_root(unit);

	unit->str_offsets_base = die_number(root, DW_AT_str_offsets_base, 0);
	unit->addr_base =
		die_number(root, DW_AT_addr_base, die_number(root, DW_AT_GNU_addr_base, 0));
	unit->ranges_base = die_number(root, DW_AT_rnglists_base, 0);
	unit->loclists_base = die_number(root, DW_AT_loclists_base, 0);
	unit->has_lines = die_attribute(root, DW_AT_stmt_list, &attribute);
	unit->line_offset = unit->has_lines ? attribute.number : 0;
	unit->compile_dir = die_string(root, DW_AT_comp_dir);
	die_address(root, DW_AT_low_pc, &unit->base_address);
	read_description(unit, root);

	const char *split_name = die_string(root, DW_AT_dwo_name);

	if (!split_name)
		split_name = die_string(root, DW_AT_GNU_dwo_name);
	if (split_name)
		join_split_unit(unit, root, split_name, header.identity);
	return unit;
}

const struct unit *unit_ready(struct unit *unit)
{
	return lazy_get(&unit->readiness, make_ready, unit);
}

const struct unit *unit_numbered(const struct dwarf *dwarf, uint32_t number)
{
	size_t own = dwarf->main.units.count;

	return unit_ready(number < own ? &dwarf->main.units.items[number]
				       : &dwarf->shared.units.items[number - own]);
}

const struct unit *unit_holding(const struct dwarf_file *file, uint64_t offset)
{
	if (offset >= file->info.size)
		return NULL;
	const uint8_t *at = file->info.data + offset;
	size_t index = partition_point(file->units.items, file->units.count, unit,
				       unit->extent.data + unit->extent.size <= at);

	return index < file->units.count ? unit_ready(&file->units.items[index]) : NULL;
}
