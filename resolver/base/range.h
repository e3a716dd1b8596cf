/* A span of addresses, which may be empty. */
#pragma once

#include "resolver/base/vec.h"

struct range {
	uint64_t start;
	uint64_t end;
};
typedef VEC(struct range) range_vec;

static inline bool range_has(struct range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}
