/* BTF that the user gives in a file of its own. */
#pragma once

#include "resolver/image/image.h"

/* `path` is raw BTF, or an ELF file that has it. Fills `given_btf`. */
bool given_btf_read(struct image *image, const char *path, struct error *error);
