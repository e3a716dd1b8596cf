#include "resolver/debuginfo/dwarf/line_header.h"

#include <stdlib.h>

#include "resolver/base/path.h"
#include "resolver/debuginfo/dwarf/die.h"
#include "resolver/debuginfo/dwarf/unit_headers.h"

/* The assembler may write a 32-bit table for a 64-bit unit, so it has its own `offset_size`. */
static void read_entries(const struct unit *unit, struct cursor *cursor, uint8_t offset_size,
			 file_entry_vec *entries)
{
	uint8_t column_count = cursor_u8(cursor);
	struct cursor first_column = *cursor;

	for (size_t i = 0; i < 2 * (size_t)column_count; i++)
		cursor_uleb(cursor);
	uint64_t count = cursor_uleb(cursor);

	for (count = MIN(count, cursor_left(cursor)); count && !cursor->overrun; count--) {
		struct cursor columns = first_column;
		struct file_entry entry = {0};

		for (size_t i = 0; i < column_count; i++) {
			uint64_t content = cursor_uleb(&columns);
			struct attribute value = {.owner.unit = unit};

			value.form = (uint16_t)cursor_uleb(&columns);
			if (value.form == DW_FORM_strp || value.form == DW_FORM_line_strp)
				value.number = cursor_uint(cursor, offset_size);
			else
				form_read(unit, cursor, &value);
			if (content == DW_LNCT_path)
				entry.name = attribute_string(&value);
			else if (content == DW_LNCT_directory_index)
				entry.folder = (uint32_t)value.number;
			else if (content == DW_LNCT_MD5 && value.block.size == CHECKSUM_SIZE)
				entry.checksum_at =
					(uint32_t)(value.block.data - line_header_start(unit));
		}
		vec_push(NULL, entries, entry);
	}
}

/* Before DWARF 5, entry 0 of both lists was implied. */
static void read_old_entries(struct cursor *cursor, struct line_header *table)
{
	const char *name;

	vec_push(NULL, &table->folders, {0});
	while ((name = cursor_string(cursor)) && *name)
		vec_push(NULL, &table->folders, {.name = name});
	vec_push(NULL, &table->files, {0});
	while ((name = cursor_string(cursor)) && *name) {
		vec_push(NULL, &table->files,
			 {.name = name, .folder = (uint32_t)cursor_uleb(cursor)});
		cursor_uleb(cursor);
		cursor_uleb(cursor);
	}
}

static void *read_table_header(void *context)
{
	const struct unit *unit = context;
	struct line_header *table = xcalloc(1, sizeof(*table));
	struct cursor section = cursor_at(unit->home->line, unit->line_offset, unit->big_endian);
	uint8_t offset_size;
	struct cursor rest = cursor_take_record(&section, &offset_size);
	uint64_t version = cursor_uint(&rest, 2);

	table->unit = unit;
	if (!unit->has_lines || version < 2 || version > 5)
		return table;
	if (version >= 5)
		cursor_take(&rest, 2);
	struct cursor header =
		cursor_at(cursor_take(&rest, cursor_uint(&rest, offset_size)), 0, unit->big_endian);

	table->address_step = cursor_u8(&header);
	if (version >= 4)
		cursor_u8(&header);
	table->starts_as_statement = cursor_u8(&header);
	table->line_base = (int8_t)cursor_int(&header, 1);
	table->line_range = cursor_u8(&header);
	table->opcode_base = cursor_u8(&header);
	/*
	 * GCC writes the table itself where the assembler cannot count views, as on RISC-V. It does
	 * not know the sizes of instructions, so it spends all special opcodes on lines.
	 */
	table->is_by_gcc = table->opcode_base + table->line_range >= UINT8_MAX;
	table->operand_counts = cursor_take(&header, table->opcode_base - UINT64_C(1));
	if (version >= 5) {
		read_entries(unit, &header, offset_size, &table->folders);
		read_entries(unit, &header, offset_size, &table->files);
	} else {
		read_old_entries(&header, table);
	}
	table->files.items =
		xrealloc(table->files.items, table->files.count, sizeof(struct file_entry));
	if (!header.overrun && table->line_range && cursor_left(&rest) <= UINT32_MAX)
		table->program = cursor_take(&rest, cursor_left(&rest));
	return table;
}

struct line_header *line_header_of(const struct unit *unit)
{
	struct unit *owner = (struct unit *)unit;

	return lazy_get(&owner->lines, read_table_header, owner);
}

char *line_header_path(const struct line_header *table, const struct file_entry *entry)
{
	const char *compile_dir = table->unit->compile_dir;
	const char *folder = entry->folder < table->folders.count
				     ? table->folders.items[entry->folder].name
				     : NULL;

	/* Folder 0 is the compile directory itself, which may be relative. */
	if (!entry->folder && folder)
		compile_dir = NULL;
	return path_join((const char *[]){compile_dir, folder, entry->name}, 3);
}

void line_header_destroy(struct line_header *table)
{
	if (!table)
		return;
	free(lazy_peek(&table->checkpoints));
	free(table->folders.items);
	free(table->files.items);
	free(table);
}
