/* Who calls a function, within one image. */
#pragma once

#include "resolver/resolver.h"

struct caller {
	const char *function;
	uint32_t relative_line; /* in that function */
	bool is_inlined;
};
typedef VEC(struct caller) caller_vec;

/* Of the selected function, by name and line. The first call reads all of the image's code. */
bool resolver_callers(struct resolver *resolver, const struct request *request, caller_vec *callers,
		      struct arena *arena, struct error *error);
