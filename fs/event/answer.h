/* What this folder works from: queries, the points that they resolved to, and whom they are for. */
#pragma once

#include "fs/parse/query.h"
#include "resolver/resolver.h"

/* One image, and the options that bear on the text of its definitions. */
struct target {
	struct resolver *resolver;
	const struct resolver *kernel; /* a module's kernel, if that is at hand; else NULL */
	const struct image *image;
	const struct abilities *abilities;
	const char *group;
	uint32_t maxactive; /* for return probes whose query names none; or 0 */
};

struct answer {
	const struct target *target;
	const struct query *query;
	const struct point *point;
	struct arena *arena; /* for whatever a format needs meanwhile */
};

/* One or more that go to one kernel together, and share an arena. */
struct answers {
	const struct answer *items;
	size_t count;
};

static inline struct answers answers_of_one(const struct answer *answer)
{
	return (struct answers){answer, 1};
}
