/* Finds the ranges around an address among many, which may overlap. */
#pragma once

#include "resolver/base/range.h"

struct indexed_range {
	struct range range;
	uint32_t number;       /* the caller's */
	uint64_t farthest_end; /* the index's own */
};

/* Push the ranges in any order, and then seal it. */
typedef VEC(struct indexed_range) range_index;

typedef void range_visitor(void *context, const struct indexed_range *found);

void range_index_seal(range_index *index);
/* Visits each range that holds the address or ends there, in no particular order. */
void range_index_visit(const range_index *index, uint64_t address, range_visitor *visit,
		       void *context);
