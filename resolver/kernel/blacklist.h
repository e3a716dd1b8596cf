/* The code in which the kernel forbids kprobes, because handling one may run it. */
#pragma once

#include "resolver/kernel/kallsyms.h"

struct forbidden_range {
	struct range range;
	const char *what; /* words that follow "it is in" */
};

struct blacklist {
	VEC(struct forbidden_range) sections;
	VEC(struct range) functions; /* by address */
};

void blacklist_init(struct blacklist *blacklist, const struct image *image, struct arena *arena);
/* Words that follow "it is in", or NULL if the address is not forbidden. */
const char *blacklist_find(const struct blacklist *blacklist, uint64_t address);
