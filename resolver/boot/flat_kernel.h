/* Which kernel some bytes are, when they have no header that says so. */
#pragma once

#include "resolver/image/elf_file.h"

bool is_flat_kernel(struct bytes bytes);
/* Takes over the mapping, even on failure. So far, all of it is one section named .rodata. */
struct elf_file *flat_kernel_open(struct mapping *mapping, struct error *error);
