/* From what the user named to the files that hold an image's code, DWARF and symbols. */
#pragma once

#include "resolver/image/image.h"

/* Sets `path`, `code`, `debug`, `shared_debug`, `debug_folder` and `shortfall`, and unpacks. */
bool gather_files(struct image *image, const char *name, const struct image_options *options,
		  struct error *error);
