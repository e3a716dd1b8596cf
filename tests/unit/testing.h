/* cmocka, and a generator that gives every run the same cases. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Ours, from error.h, takes the name. */
#undef fail

#include "resolver/base/hash.h"

static inline size_t random_below(uint64_t *seed, size_t limit)
{
	*seed = hash_number(1, *seed);
	return (size_t)(*seed % limit);
}

#define random_of(seed, array) ((array)[random_below(seed, sizeof(array) / sizeof((array)[0]))])

#define assert_contains(text, part)                                                        \
	do {                                                                               \
		const char *text_ = (text) ?: "(null)";                                    \
		if (!strstr(text_, part)) {                                                \
			print_error("\"%s\" lacks \"%s\"\n", text_, (const char *)(part)); \
			_fail(__FILE__, __LINE__);                                         \
		}                                                                          \
	} while (0)
