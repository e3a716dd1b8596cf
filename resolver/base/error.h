/*
 * The one way to fail: a function returns false, or NULL, and has filled in a `struct error`. That
 * is its last parameter, or is in the context that it works on.
 */
#pragma once

#include <errno.h>

#include "resolver/base/memory.h"

struct error {
	int code;
	char text[1024]; /* one line: the cause, and the cure if there is one */
};

/* The arguments may include the error's own text, to put words around it. */
PRINTF(3, 4) void error_set(struct error *error, int code, const char *format, ...);

/* for `return error_fail(...)` in a function that returns success. */
#define error_fail(error, code, ...) (error_set(error, code, __VA_ARGS__), false)
