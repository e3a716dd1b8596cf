/* A failure: an errno for programs and a sentence for the user. */
#pragma once

#include <errno.h>

#include "resolver/base/memory.h"

struct error {
	int code;
	char text[1024]; /* one line: the cause, and the cure if there is one */
};

/* The arguments may include the error's own text, to put words around it. */
PRINTF(3, 4) void error_set(struct error *error, int code, const char *format, ...);

/* For `return fail(...)` in a function that returns success. */
#define fail(error, code, ...) (error_set(error, code, __VA_ARGS__), false)
