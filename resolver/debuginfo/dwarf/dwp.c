#include "resolver/debuginfo/dwarf/dwp.h"

#include "resolver/debuginfo/dwarf/unit_headers.h"

enum {
	GNU_VERSION = 2, /* for DWARF 4 */
	GNU_SECT_TYPES = 2,
	MAX_COLUMNS = 16,
};

/* The two versions number their columns alike, but for the lists. NULL for one that is not read. */
static struct bytes *section_of_column(struct dwarf_file *file, uint64_t column, bool is_gnu)
{
	switch (column) {
	case DW_SECT_INFO:
		return &file->info;
	case GNU_SECT_TYPES:
		return &file->types;
	case DW_SECT_ABBREV:
		return &file->abbrev;
	case DW_SECT_LINE:
		return &file->line;
	case DW_SECT_LOCLISTS:
		return is_gnu ? &file->loc : &file->loclists;
	case DW_SECT_STR_OFFSETS:
		return &file->str_offsets;
	case DW_SECT_RNGLISTS:
		return is_gnu ? NULL : &file->rnglists;
	default:
		return NULL;
	}
}

struct table {
	struct bytes columns, offsets, sizes;
	bool is_gnu;
	bool big_endian;
};

/* Narrows the whole package's sections to those of a row, which counts from 0. */
static bool narrow_to_row(struct dwarf_file *file, const struct table *table, uint64_t row)
{
	struct cursor columns = cursor_at(table->columns, 0, table->big_endian);
	struct cursor offsets =
		cursor_at(table->offsets, row * table->columns.size, table->big_endian);
	struct cursor sizes = cursor_at(table->sizes, row * table->columns.size, table->big_endian);

	while (cursor_left(&columns)) {
		struct bytes *section =
			section_of_column(file, cursor_uint(&columns, 4), table->is_gnu);
		uint64_t offset = cursor_uint(&offsets, 4);
		uint64_t size = cursor_uint(&sizes, 4);

		if (!section)
			continue;
		struct cursor part = cursor_at(*section, offset, false);

		*section = cursor_take(&part, size);
		if (part.overrun && size)
			return false;
	}
	return !offsets.overrun;
}

static int compare_members(const void *left, const void *right)
{
	return COMPARE(((const struct dwp_member *)left)->signature,
		       ((const struct dwp_member *)right)->signature);
}

static dwp_member_vec read_index(const struct elf_file *elf, const char *name)
{
	const struct dwarf_file whole = dwarf_file_of(elf, ".dwo");
	struct cursor index = cursor_at(elf_section_bytes(elf, name), 0, elf->big_endian);
	struct cursor short_version = index;
	struct table table = {.is_gnu = cursor_uint(&index, 4) == GNU_VERSION,
			      .big_endian = elf->big_endian};
	uint64_t column_count = cursor_uint(&index, 4);
	uint64_t row_count = cursor_uint(&index, 4);
	uint64_t slot_count = cursor_uint(&index, 4);
	struct cursor signatures =
		cursor_at(cursor_take(&index, 8 * slot_count), 0, elf->big_endian);
	struct cursor rows = cursor_at(cursor_take(&index, 4 * slot_count), 0, elf->big_endian);
	dwp_member_vec members = {0};

	if ((!table.is_gnu && cursor_uint(&short_version, 2) != 5) || column_count > MAX_COLUMNS)
		return members;
	table.columns = cursor_take(&index, 4 * column_count);
	table.offsets = cursor_take(&index, 4 * column_count * row_count);
	table.sizes = cursor_take(&index, 4 * column_count * row_count);
	while (!index.overrun && cursor_left(&rows)) {
		struct dwp_member member = {cursor_uint(&signatures, 8), whole};
		uint64_t row = cursor_uint(&rows, 4);

		if (row && narrow_to_row(&member.file, &table, row - 1))
			vec_push(NULL, &members, member);
	}
	vec_sort(&members, compare_members);
	return members;
}

struct dwp *dwp_create(struct elf_file *elf)
{
	struct dwp *dwp = xcalloc(1, sizeof(*dwp));

	*dwp = (struct dwp){elf, read_index(elf, ".debug_cu_index"),
			    read_index(elf, ".debug_tu_index")};
	return dwp;
}

void dwp_destroy(struct dwp *dwp)
{
	if (!dwp)
		return;
	elf_file_close(dwp->elf);
	free(dwp->units.items);
	free(dwp->types.items);
	free(dwp);
}

const struct dwarf_file *dwp_unit(const struct dwp *dwp, uint64_t signature)
{
	if (!dwp)
		return NULL;
	size_t at = partition_point(dwp->units.items, dwp->units.count, member,
				    member->signature < signature);

	return at < dwp->units.count && dwp->units.items[at].signature == signature
		       ? &dwp->units.items[at].file
		       : NULL;
}

void dwp_add_type_units(const struct dwp *dwp, unit_vec *types)
{
	vec_each(member, &dwp->types) {
		const struct dwarf_file *file = &member->file;
		bool is_in_types = file->types.size;
		struct cursor cursor =
			cursor_at(is_in_types ? file->types : file->info, 0, dwp->elf->big_endian);
		struct unit unit = {0};

		if (unit_take(&cursor, is_in_types, file, &unit) && unit_is_of_type(&unit))
			vec_push(NULL, types, unit);
		free(unit.common.limit);
	}
}
