/*
 * Numbers for names that select code but are no function's own, such as `Shelf::add`. There are too
 * many to list, so each gets its number when it is first asked for. That is made from the name, so
 * one that was kept over a remount is unknown, and does not mean something else.
 */
#pragma once

#include <pthread.h>

#include "resolver/base/names.h"

enum {
	MAX_UNLISTED_NAMES = 1 << 16
};

/* Zeroed, it is empty. */
struct unlisted_names {
	pthread_mutex_t lock;
	VEC(struct unlisted_name) all; /* by number */
	struct arena arena;
};

/* From `first` and below `end`. NO_INDEX if there is no more room. */
uint32_t unlisted_number(struct unlisted_names *names, const char *name, uint32_t first,
			 uint32_t end);
/* NULL if no name has that number. */
const char *unlisted_name(struct unlisted_names *names, uint32_t number);
