/* The sections in which one ELF file names another. */
#pragma once

#include "resolver/image/elf_file.h"

/* The debug file's name, from .gnu_debuglink, or NULL. */
const char *debug_link_name(const struct elf_file *file);
/* Whether the two come from one run of the linker: by build id, or without one by their code. */
bool is_same_build(const struct elf_file *one, const struct elf_file *other);

struct shared_link {
	const char *name; /* NULL if there is no link */
	const char *id;	  /* in hex */
};

/* The file that dwz moved shared DWARF to: in GNU's form, or as a DWARF 5 supplementary file. */
struct shared_link shared_link_of(const struct elf_file *file, struct arena *arena);
/* What the links to a shared file give as its id, or NULL. */
const char *shared_file_id(const struct elf_file *file, struct arena *arena);
/* Whether `file` has a debug link, with the checksum of `debug`. */
bool debug_link_vouches(const struct elf_file *file, const struct elf_file *debug);
