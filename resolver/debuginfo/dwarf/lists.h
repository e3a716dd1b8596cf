/* Address ranges and location lists, of DWARF 2 to 5. */
#pragma once

#include "resolver/base/range.h"
#include "resolver/debuginfo/dwarf/die.h"

/* Several statements may share an address; the view counts the line table's rows there. */
struct moment {
	uint64_t address;
	uint32_t view;
};

/* After all statements of its address: the state that the instruction there meets. */
#define LAST_VIEW UINT32_MAX

static inline int moment_compare(struct moment left, struct moment right)
{
	return left.address != right.address ? COMPARE(left.address, right.address)
					     : COMPARE(left.view, right.view);
}

/* One may be empty: GCC writes those for scopes whose statements left no instruction. */
range_vec die_ranges(struct die die, struct arena *arena);
/* Where a function, or an inlined copy of one, is entered. */
bool die_entry(struct die die, struct moment *entry);

bool ranges_hold(const range_vec *ranges, uint64_t address);
/* Also true at a range's end, where the statements that left no instruction are. */
bool ranges_touch(const range_vec *ranges, uint64_t address);

/* One entry of a location list: where a variable is for a while. */
struct stay {
	struct moment start, end;
	struct bytes expression;
};
typedef VEC(struct stay) stay_vec;

static inline bool stay_holds(const struct stay *stay, struct moment moment)
{
	return moment_compare(stay->start, moment) <= 0 && moment_compare(moment, stay->end) < 0;
}

/* None if the attribute is no list. */
stay_vec location_stays(const struct attribute *location, struct arena *arena);
/* An attribute that is no list is one stay, without start or end. */
bool stay_at(const struct attribute *location, struct moment moment, struct stay *stay);
/* The expression that a location attribute has at a moment. False if it has none then. */
bool location_at(const struct attribute *location, struct moment moment, struct bytes *expression);
