/* The kernels in a folder: loose images, build trees and unpacked packages. */
#pragma once

#include "resolver/base/text.h"
#include "resolver/base/vec.h"

struct found_kernel {
	const char *build_id;
	const char *release;	/* or NULL */
	const char *path;	/* the best of its files */
	const char *debug_path; /* another, which has the DWARF that this lacks; or NULL */
};
typedef VEC(struct found_kernel) found_kernel_vec;

struct survey;

/* `folder` is absolute. */
struct survey *survey_create(const char *folder);
void survey_destroy(struct survey *survey);
/*
 * Looks again, and reads only the files that are new. The kernels are in the order of their build
 * ids, and last until the next call. `passed_over` gains a line for each that cannot be used.
 */
found_kernel_vec survey_take(struct survey *survey, struct text *passed_over, struct arena *arena);
