/* The function that holds a position in the source. */
#pragma once

#include "resolver/resolver.h"

struct holder {
	uint32_t function; /* or NO_INDEX */
	size_t copy_count; /* of all that have its name */
	/* The others are zero unless it is declared above the position, in the same file. */
	const char *path, *compiled_path;
	uint32_t first_line;
	uint32_t routine; /* one that has a copy of it */
};

struct holder holder_of(struct resolver *resolver, const struct position *position);
