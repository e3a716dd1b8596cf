/* A name that the source gives to a number. */
#pragma once

#include "resolver/base/vec.h"

struct enumerator {
	const char *name;
	uint64_t value; /* with its sign extended, if it is negative */
	bool is_negative;
};

typedef VEC(struct enumerator) enumerator_vec;
