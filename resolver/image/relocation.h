/* Makes a module read like a linked file. What it imports gets addresses outside its sections. */
#pragma once

#include "resolver/image/image.h"

/* The sections of `code` and `debug` must be unpacked. */
bool relocate_module(struct image *image, struct error *error);

/* Corrects the target of a decoded jump or call, if the kernel sets it when it loads a module. */
void image_relocate_branch(const struct image *image, uint64_t address,
			   struct instruction *instruction);
/* The name of what a module imports, given the target of a call to it; or NULL. */
const char *image_import_at(const struct image *image, uint64_t address);
/* Whether the kernel changes some of these bytes of code when it loads a module. */
bool image_relocates_code(const struct image *image, uint64_t address, size_t length);
