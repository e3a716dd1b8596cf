/* What a resolver holds. Only this folder and point/ see it: those below are handed the parts. */
#pragma once

#include "resolver/browse/unlisted_names.h"
#include "resolver/debuginfo/debuginfo.h"
#include "resolver/image/markers.h"
#include "resolver/resolver.h"

struct resolver {
	struct image *image;
	struct resolver_options options;
	struct debuginfo *debug;
	struct rules *rules;
	marker_vec markers;
	VEC(struct marker_name) marker_names;
	string_vec warnings;
	struct lazy wrappers;	  /* for folding.c: one block of the heap */
	struct lazy call_edges;	  /* for callers.c: likewise */
	struct lazy whole_thunks; /* for forwarders.c: likewise */
	struct unlisted_names *unlisted;
	struct arena arena;
};
