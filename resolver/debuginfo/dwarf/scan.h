/* The walk over one unit's DIEs that finds the copies of functions. */
#pragma once

#include "resolver/debuginfo/dwarf/lists.h"

struct found {
	const char *name;
	uint64_t entry; /* of a host */
	uint32_t hash;
	uint32_t die;
	uint32_t parent; /* index among the unit's finds, or NO_INDEX */
	uint32_t symbol; /* for the caller to fill */
};
typedef VEC(struct found) found_vec;

/* Appends to a vector on the heap. False if the unit is damaged; what came before that is kept. */
bool scan_unit(const struct unit *unit, found_vec *finds);
