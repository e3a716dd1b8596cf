/* Compressed sections: SHF_COMPRESSED with zlib or zstd, and the older .zdebug_*. */
#pragma once

#include "resolver/image/elf_file.h"

/* Gives each its plain contents, size and name. Before the file is shared with other threads. */
bool unpack_sections(struct elf_file *file, struct error *error);
