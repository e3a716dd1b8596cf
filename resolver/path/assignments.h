/* Which lines of a function may assign one of its variables, by its type or by the source's text.
 */
#pragma once

#include "resolver/path/script.h"

struct assignments {
	struct debug_ref variable;
	bool may_be_anywhere; /* that is not known, its address is taken, or a loop steps it */
	u32_vec lines;
	struct assignments *next;
};

const struct assignments *assignments_of(struct chart *chart, struct copy *whole,
					 const struct recipe *recipe);

static inline bool assignments_are_within(const struct assignments *assignments, uint32_t first,
					  uint32_t last)
{
	vec_each(line, &assignments->lines) {
		if (*line >= first && *line <= last)
			return true;
	}
	return assignments->may_be_anywhere;
}
