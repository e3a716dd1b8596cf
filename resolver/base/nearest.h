/* Finds the names that a mistyped one may have been meant for. */
#pragma once

#include "resolver/base/memory.h"

enum {
	NEAREST_NAMES = 3
};

struct nearest {
	const char *typed;
	size_t count;
	size_t distance; /* of those kept */
	const char *names[NEAREST_NAMES];
};

void nearest_consider(struct nearest *nearest, const char *name);
/* The same, for a name that would have to be written as `spelling`. */
void nearest_consider_as(struct nearest *nearest, const char *name, const char *spelling);
/* "; did you mean 'a' or 'b'?", or "" if nothing was near. */
const char *nearest_question(const struct nearest *nearest, struct arena *arena);
