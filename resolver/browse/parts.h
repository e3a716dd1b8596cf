/* What a resolver holds. For the resolver's own files; others use resolver.h. */
#pragma once

#include "resolver/debuginfo/dwarf/frames.h"
#include "resolver/debuginfo/functions.h"
#include "resolver/image/markers.h"
#include "resolver/resolver.h"

struct resolver {
	struct image *image;
	struct resolver *kernel; /* of a module, or NULL */
	struct resolver_options options;
	struct dwarf *dwarf;
	struct frames *frames;
	struct rules *rules;
	struct functions functions;
	marker_vec markers;
	VEC(struct marker_name) marker_names;
	string_vec warnings;
	struct lazy files;
	struct lazy globals;
	struct lazy wrappers;
	struct arena arena;
};

/* The indexes that few requests need are built by the first that does. */
const struct files *resolver_files(struct resolver *resolver);
const struct globals *resolver_globals(struct resolver *resolver);
