/* Gets at the ELF file in whatever a user may have: plain, compressed, or inside a bzImage. */
#pragma once

#include "resolver/image/elf_file.h"

/* For a file that holds none, the error says what it is, and what to give instead. */
struct elf_file *unwrap_file(const char *path, struct error *error);
