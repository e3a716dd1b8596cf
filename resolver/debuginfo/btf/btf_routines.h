/* Ties BTF's functions to an image's symbols. */
#pragma once

#include "resolver/debuginfo/btf/btf_store.h"

struct btf_fit {
	size_t functions;
	size_t strays; /* of those, how many the image has no symbol for */
	const char *first_stray;
};

/* Fills `routines`. `kernel` is a module's, or NULL. */
struct btf_fit btf_bind_routines(struct btf_store *btf, const struct image *kernel);
