/* Addresses for a module's sections. They are ours alone: no definition depends on them. */
#pragma once

#include "resolver/image/elf_file.h"

/* A section gets the same address in both files, which may be one. All lie below `end`. */
bool lay_out_module(struct elf_file *code, struct elf_file *debug, uint64_t *end,
		    struct error *error);
