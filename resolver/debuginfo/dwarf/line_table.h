/*
 * Line tables, with their view numbers. A unit keeps its file names and a checkpoint every few
 * rows, never the rows: those of one function are decoded again when they are asked for.
 */
#pragma once

#include "resolver/debuginfo/dwarf/lists.h"
#include "resolver/debuginfo/source_file.h"

struct row {
	struct moment at;
	const struct source_file *file; /* or NULL */
	uint32_t line;
	uint32_t column;
	uint32_t discriminator;
	bool is_statement;
	bool ends_prologue;
};
typedef VEC(struct row) row_vec;

struct line_table;

/* Appends the rows whose address is in a range, in the table's order. */
void unit_rows(const struct unit *unit, struct range range, row_vec *rows, struct arena *arena);
/* The moment that a list or a DIE means by a view's number, which may not count from its address.
 */
struct moment unit_moment(const struct unit *unit, uint64_t address, uint32_t view);
/* The file that an attribute such as DW_AT_decl_file names, or NULL. */
const struct source_file *die_file(struct die die, uint16_t name);
/* The full path of a file that the unit names and that ends so, on the heap; or NULL. */
char *unit_find_path(const struct unit *unit, const char *suffix);
/* The MD5 that the unit has of the file with that path below the source's root, or NULL. */
const uint8_t *unit_file_checksum(const struct unit *unit, const char *path);
void line_table_destroy(struct line_table *table);
