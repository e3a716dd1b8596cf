/* Finds the .dwo files of split DWARF. */
#pragma once

#include "resolver/image/image.h"

/*
 * The file that a skeleton unit names, with its sections unpacked. `compile_dir` may be NULL. Any
 * thread may call it, and the caller closes the file.
 */
struct elf_file *split_unit_open(const struct image *image, const char *compile_dir,
				 const char *dwo_name, struct error *error);
