/* From what the user named to the files that hold an image's code, DWARF and symbols. */
#pragma once

#include "resolver/image/image.h"

struct image_options {
	const char *debuginfo; /* a debug file, or a folder to search; or NULL */
	const char *twin;      /* a file that may hold the debug info, tried first; or NULL */
	const char *symbols;   /* a list of them, for a kernel that has no table; or NULL */
	const char *btf;       /* a file that holds BTF, or NULL */
};

/* Whether it starts like "build-id:HEX", which stands for an image wherever a file may. */
bool names_build_id(const char *name);
/* `name` is a file or a build id. */
struct image *image_open(const char *name, const struct image_options *options,
			 struct error *error);
/* One of the modules that a snapshot tells of. The kernel must outlive it. */
struct image *image_of_snapshot_module(const struct image *kernel, const char *name);
