/*
 * The rows of line tables, with their view numbers. A unit keeps a checkpoint every few rows,
 * never the rows: those of one function are decoded again when they are asked for.
 */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

void dwarf_rows(const struct debug_unit *common, struct range range, row_vec *rows,
		struct arena *arena);
/* The moment that a view's number in a list or a DIE means. It may not count from its address. */
struct moment unit_moment(const struct unit *unit, uint64_t address, uint32_t view);
