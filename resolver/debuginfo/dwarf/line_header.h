/* What comes before the rows of a unit's line table: its files, and how the rows are encoded. */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

enum {
	CHECKSUM_SIZE = 16
};

struct file_entry {
	const char *name;
	uint32_t folder;
	uint32_t checksum_at;			  /* in the table's record; or 0 */
	_Atomic(const struct source_file *) file; /* once somebody has asked */
};

typedef VEC(struct file_entry) file_entry_vec;

struct line_header {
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
	struct lazy checkpoints; /* for line_table.c: one block of the heap */
};

/* Reads it once. It is empty for a unit that has none. */
struct line_header *line_header_of(const struct unit *unit);
void line_header_destroy(struct line_header *table);
/* The file's whole path, on the heap. */
char *line_header_path(const struct line_header *table, const struct file_entry *entry);

static inline const uint8_t *line_header_start(const struct unit *unit)
{
	return unit->home->line.data + unit->line_offset;
}
