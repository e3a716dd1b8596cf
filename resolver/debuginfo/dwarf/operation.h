/* One operation of a DWARF expression. */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

struct operation {
	uint8_t code; /* the short forms come as DW_OP_constu, DW_OP_regx and DW_OP_bregx */
	uint64_t first;
	int64_t second;
	struct bytes block;
};

struct operation read_operation(struct cursor *cursor, const struct unit *unit);
