#include "resolver/debuginfo/dwarf/line_table.h"

#include "resolver/base/text.h"

enum {
	ROWS_PER_CHECKPOINT = 96,
	CHECKSUM_SIZE = 16,
};

struct file_entry {
	const char *name;
	uint32_t folder;
	uint32_t checksum_at;			  /* in the table's record; or 0 */
	_Atomic(const struct source_file *) file; /* once somebody has asked */
};
typedef VEC(struct file_entry) file_entry_vec;

/* The registers of the line program, before the instruction at `offset`. */
struct state {
	uint64_t address;
	uint32_t offset;
	uint32_t next_view;
	uint32_t earlier_views; /* what GCC has counted before this address: see unit_moment() */
	uint32_t file;
	uint32_t line;
	uint32_t column;
	bool is_statement;
};

struct checkpoint {
	struct state state;
	uint64_t lowest, highest; /* addresses of the rows up to the next checkpoint */
};

struct line_table {
	const struct unit *unit;
	struct bytes program;
	struct bytes operand_counts;
	uint8_t address_step;
	uint8_t line_range;
	uint8_t opcode_base;
	int8_t line_base;
	bool starts_as_statement;
	bool is_by_gcc;
	file_entry_vec folders;
	file_entry_vec files;
	struct lazy checkpoints;
};

typedef VEC(struct checkpoint) checkpoint_vec;

static const uint8_t *table_start(const struct unit *unit)
{
	return unit->home->line.data + unit->line_offset;
}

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
					(uint32_t)(value.block.data - table_start(unit));
		}
		vec_push(NULL, entries, entry);
	}
}

/* Before DWARF 5, entry 0 of both lists was implied. */
static void read_old_entries(struct cursor *cursor, struct line_table *table)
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
	struct line_table *table = xcalloc(1, sizeof(*table));
	struct cursor section = cursor_at(unit->home->line, unit->line_offset, unit->big_endian);
	uint8_t offset_size;
	struct cursor rest = take_record(&section, &offset_size);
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

static struct line_table *table_of(const struct unit *unit)
{
	struct unit *owner = (struct unit *)unit;

	return lazy_get(&owner->lines, read_table_header, owner);
}

static char *entry_path(const struct line_table *table, const struct file_entry *entry)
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

static const struct source_file *table_file(const struct line_table *table, uint64_t number)
{
	if (number >= table->files.count || !table->files.items[number].name)
		return NULL;
	struct file_entry *entry = &table->files.items[number];
	const struct source_file *file = entry->file;

	if (!file) {
		AUTO_FREE char *path = entry_path(table, entry);

		entry->file = file = paths_intern(table->unit->dwarf, path);
	}
	return file;
}

const struct source_file *die_file(struct die die, uint16_t name)
{
	struct attribute attribute;

	if (!die_inherited(die, name, &attribute))
		return NULL;
	return table_file(table_of(attribute.owner.unit), attribute.number);
}

char *unit_find_path(const struct unit *unit, const char *suffix)
{
	const struct line_table *table = table_of(unit);

	vec_each(entry, &table->files) {
		char *path = entry_path(table, entry);

		if (path_ends_with(path, suffix))
			return path;
		free(path);
	}
	return NULL;
}

const uint8_t *unit_file_checksum(const struct unit *unit, const char *path)
{
	/* What an assembler writes for a file that it was given no checksum of. */
	static const uint8_t none[CHECKSUM_SIZE];
	const struct line_table *table = table_of(unit);

	vec_each(entry, &table->files) {
		if (!entry->checksum_at)
			continue;
		const uint8_t *checksum = table_start(unit) + entry->checksum_at;
		const struct source_file *file = table_file(table, entry - table->files.items);

		if (file && equal(file->path, path) && memcmp(checksum, none, sizeof(none)) != 0)
			return checksum;
	}
	return NULL;
}

enum outcome {
	NO_ROW,
	NEW_ROW,
	END_OF_SEQUENCE
};

struct machine {
	const struct line_table *table;
	struct cursor cursor;
	struct state state;
	uint32_t discriminator;
	bool ends_prologue;
};

static struct state first_state(const struct line_table *table)
{
	return (struct state){.file = 1, .line = 1, .is_statement = table->starts_as_statement};
}

/* Views count from 0 at each new address. */
static inline void advance(struct state *state, uint64_t bytes)
{
	state->address += bytes;
	if (bytes) {
		state->earlier_views += state->next_view;
		state->next_view = 0;
	}
}

static enum outcome run_extended(struct machine *machine)
{
	struct cursor *cursor = &machine->cursor;
	struct cursor operands =
		cursor_at(cursor_take(cursor, cursor_uleb(cursor)), 0, cursor->big_endian);

	switch (cursor_u8(&operands)) {
	case DW_LNE_end_sequence:
		return END_OF_SEQUENCE;
	case DW_LNE_set_address:
		machine->state.address = cursor_uint(&operands, MIN(cursor_left(&operands), 8));
		machine->state.next_view = machine->state.earlier_views = 0;
		break;
	case DW_LNE_set_discriminator:
		machine->discriminator = (uint32_t)cursor_uleb(&operands);
		break;
	default:
		break;
	}
	return NO_ROW;
}

static inline enum outcome run_one(struct machine *machine)
{
	const struct line_table *table = machine->table;
	struct cursor *cursor = &machine->cursor;
	struct state *state = &machine->state;
	uint8_t opcode = cursor_u8(cursor);

	if (opcode >= table->opcode_base) {
		uint8_t special = opcode - table->opcode_base;

		advance(state, (uint64_t)(special / table->line_range) * table->address_step);
		state->line += (uint32_t)(table->line_base + special % table->line_range);
		return NEW_ROW;
	}
	switch (opcode) {
	case 0:
		return run_extended(machine);
	case DW_LNS_copy:
		return NEW_ROW;
	case DW_LNS_advance_pc:
		advance(state, cursor_uleb(cursor) * table->address_step);
		break;
	case DW_LNS_advance_line:
		state->line += (uint32_t)cursor_sleb(cursor);
		break;
	case DW_LNS_set_file:
		state->file = (uint32_t)cursor_uleb(cursor);
		break;
	case DW_LNS_set_column:
		state->column = (uint32_t)cursor_uleb(cursor);
		break;
	case DW_LNS_negate_stmt:
		state->is_statement = !state->is_statement;
		break;
	case DW_LNS_const_add_pc:
		advance(state, (uint64_t)((UINT8_MAX - table->opcode_base) / table->line_range) *
				       table->address_step);
		break;
	case DW_LNS_fixed_advance_pc:
		advance(state, cursor_uint(cursor, 2));
		break;
	case DW_LNS_set_prologue_end:
		machine->ends_prologue = true;
		break;
	default:
		for (uint8_t left = table->operand_counts.data[opcode - 1]; left; left--)
			cursor_uleb(cursor);
	}
	return NO_ROW;
}

static inline enum outcome run_to_row(struct machine *machine)
{
	enum outcome outcome = NO_ROW;

	machine->discriminator = 0;
	machine->ends_prologue = false;
	while (outcome == NO_ROW && cursor_left(&machine->cursor))
		outcome = run_one(machine);
	if (outcome == NEW_ROW && !machine->cursor.overrun) {
		machine->state.next_view++;
		/* GCC sets a row's column only after it has written the row. */
		if (machine->table->is_by_gcc && cursor_left(&machine->cursor) &&
		    *machine->cursor.at == DW_LNS_set_column)
			run_one(machine);
		return NEW_ROW;
	}
	machine->state = first_state(machine->table);
	return END_OF_SEQUENCE;
}

static struct machine machine_at(const struct line_table *table, struct state state)
{
	return (struct machine){
		.table = table,
		.cursor = cursor_at(table->program, state.offset, table->unit->big_endian),
		.state = state,
	};
}

static void *find_checkpoints(void *context)
{
	const struct line_table *table = context;
	checkpoint_vec *checkpoints = xcalloc(1, sizeof(*checkpoints));
	struct machine machine = machine_at(table, first_state(table));

	while (cursor_left(&machine.cursor)) {
		struct checkpoint checkpoint = {machine.state, UINT64_MAX, 0};

		checkpoint.state.offset = (uint32_t)(machine.cursor.at - table->program.data);
		for (size_t i = 0; i < ROWS_PER_CHECKPOINT && run_to_row(&machine) == NEW_ROW;
		     i++) {
			checkpoint.lowest = MIN(checkpoint.lowest, machine.state.address);
			checkpoint.highest = MAX(checkpoint.highest, machine.state.address);
		}
		if (checkpoint.lowest <= checkpoint.highest)
			vec_push(NULL, checkpoints, checkpoint);
	}
	return checkpoints;
}

void unit_rows(const struct unit *unit, struct range range, row_vec *rows, struct arena *arena)
{
	struct line_table *table = table_of(unit);
	const checkpoint_vec *checkpoints = lazy_get(&table->checkpoints, find_checkpoints, table);

	vec_each(checkpoint, checkpoints) {
		if (checkpoint->highest < range.start || checkpoint->lowest >= range.end)
			continue;
		struct machine machine = machine_at(table, checkpoint->state);
		const struct state *state = &machine.state;

		for (size_t i = 0; i < ROWS_PER_CHECKPOINT && run_to_row(&machine) == NEW_ROW;
		     i++) {
			if (state->address < range.start || state->address >= range.end)
				continue;
			struct row row = {
				.at = {state->address, state->next_view - 1},
				.file = table_file(table, state->file),
				.line = state->line,
				.column = state->column,
				.discriminator = machine.discriminator,
				.is_statement = state->is_statement,
				.ends_prologue = machine.ends_prologue,
			};

			vec_push(arena, rows, row);
		}
	}
}

/*
 * GCC cannot tell whether an advance is by 0, so in its own tables it counts on until it next sets
 * the address. An assembler counts from 0 at each address, whichever opcode advances it.
 */
struct moment unit_moment(const struct unit *unit, uint64_t address, uint32_t view)
{
	/* GCC writes -1 for a view that it forces to 0. */
	if (!view || view == UINT32_MAX)
		return (struct moment){address, 0};
	struct line_table *table = table_of(unit);

	if (!table->is_by_gcc)
		return (struct moment){address, view};
	const checkpoint_vec *checkpoints = lazy_get(&table->checkpoints, find_checkpoints, table);

	vec_each(checkpoint, checkpoints) {
		if (checkpoint->highest < address || checkpoint->lowest > address)
			continue;
		struct machine machine = machine_at(table, checkpoint->state);

		for (size_t i = 0; i < ROWS_PER_CHECKPOINT && run_to_row(&machine) == NEW_ROW;
		     i++) {
			if (machine.state.address == address && machine.state.earlier_views <= view)
				return (struct moment){address, view - machine.state.earlier_views};
		}
	}
	return (struct moment){address, 0};
}

void line_table_destroy(struct line_table *table)
{
	if (!table)
		return;
	checkpoint_vec *checkpoints = lazy_peek(&table->checkpoints);

	if (checkpoints)
		free(checkpoints->items);
	free(checkpoints);
	free(table->folders.items);
	free(table->files.items);
	free(table);
}
