#include "resolver/debuginfo/dwarf/line_table.h"

#include "resolver/debuginfo/dwarf/file_names.h"

enum {
	ROWS_PER_CHECKPOINT = 96
};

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

typedef VEC(struct checkpoint) checkpoint_vec;

enum outcome {
	NO_ROW,
	NEW_ROW,
	END_OF_SEQUENCE
};

struct machine {
	const struct line_header *table;
	struct cursor cursor;
	struct state state;
	uint32_t discriminator;
	bool ends_prologue;
};

static struct state first_state(const struct line_header *table)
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

/* Inlined, these let the machine live in registers. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE enum outcome run_extended(struct machine *machine)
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

static ALWAYS_INLINE enum outcome run_one(struct machine *machine)
{
	const struct line_header *table = machine->table;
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

static ALWAYS_INLINE enum outcome run_to_row(struct machine *machine)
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
		    *machine->cursor.at == DW_LNS_set_column) {
			machine->cursor.at++;
			machine->state.column = (uint32_t)cursor_uleb(&machine->cursor);
		}
		return NEW_ROW;
	}
	machine->state = first_state(machine->table);
	return END_OF_SEQUENCE;
}

static struct machine machine_at(const struct line_header *table, struct state state)
{
	return (struct machine){
		.table = table,
		.cursor = cursor_at(table->program, state.offset, table->unit->big_endian),
		.state = state,
	};
}

static void *find_checkpoints(void *context)
{
	const struct line_header *table = context;
	checkpoint_vec checkpoints = {0};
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
			vec_push(NULL, &checkpoints, checkpoint);
	}
	return vec_seal(&checkpoints);
}

void dwarf_rows(const struct debug_unit *common, struct range range, row_vec *rows,
		struct arena *arena)
{
	struct line_header *table = line_header_of(unit_from(common));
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
				.file = file_numbered(table, state->file),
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
	struct line_header *table = line_header_of(unit);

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
