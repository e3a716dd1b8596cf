/* The text of source files: where the DWARF says, under `-o source=`, or from debuginfod. */
#pragma once

#include "resolver/base/text.h"
#include "resolver/image/image.h"

/* One for a mount, shared by its images and threads. */
struct sources;

/* `folder` is the source tree, or NULL. */
struct sources *sources_create(const char *folder);
void sources_destroy(struct sources *sources);

/*
 * Appends the file that `image` was compiled from. `compiled_path` is as the DWARF has it, and
 * `relative_path` is below the root of the source tree. The first answer for a file holds for the
 * life of the mount. Fails with ENOENT and how to supply it, or with EIO if it has changed since.
 * The file is noted in the job's provenance.
 */
bool sources_read(struct sources *sources, const struct image *image, const char *compiled_path,
		  const char *relative_path, struct text *text, struct error *error);
