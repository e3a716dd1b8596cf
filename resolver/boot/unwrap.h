/* Gets at the kernel, module or program in whatever a user may have, however it is wrapped. */
#pragma once

#include "resolver/image/elf_file.h"

/*
 * A file of another form than ELF tells only which kernel it is, until recover_kernel(). For a file
 * that holds none, the error says what it is, and what to give instead.
 */
struct elf_file *unwrap_file(const char *path, struct error *error);
/* The same, for a file that is of use only as ELF. */
struct elf_file *unwrap_elf(const char *path, struct error *error);
/* The same, but of a package it takes the debug file with that build id, unless that is NULL. */
struct elf_file *unwrap_debug_file(const char *path, const char *build_id, struct error *error);
