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

static inline bool ranges_hold(const range_vec *ranges, uint64_t address)
{
	vec_each(range, ranges) {
		if (range_has(*range, address))
			return true;
	}
	return false;
}

/* Also true at a range's end, where the statements that left no instruction are. */
static inline bool ranges_touch(const range_vec *ranges, uint64_t address)
{
	vec_each(range, ranges) {
		if (address >= range->start && address <= range->end)
			return true;
	}
	return false;
}
