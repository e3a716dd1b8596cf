/* What an ELF file says that it is, and what it holds, without its symbols being read. */
#pragma once

#include "resolver/image/elf_file.h"

bool holds_dwarf(const struct elf_file *file);
/* False for a debug file, which keeps only the headers of the sections with code. */
bool holds_code(const struct elf_file *file);
/* The entries in .symtab; 0 if it was stripped. */
size_t symbol_table_size(const struct elf_file *file);
/* Whether the sections with code agree, as far as the two files hold them. */
bool has_same_code(const struct elf_file *one, const struct elf_file *other);

bool looks_like_module(const struct elf_file *file);

/* The release in "Linux version RELEASE ...", or NULL if the bytes are no such banner. */
const char *banner_release(struct bytes banner, struct arena *arena);
/* Found among a kernel's constants. Empty if there is none. */
struct bytes stated_banner(const struct elf_file *file);
/* From a module's vermagic, or from a kernel's banner. May be NULL. */
const char *stated_release(const struct elf_file *file, struct arena *arena);

/* The name goes into definitions, where a space or a colon would mean something else. */
bool is_module_name(const char *name);
/* As the kernel will know it. */
const char *module_name_stated(const struct elf_file *file, struct arena *arena);
/* "a_b" for a-b.ko, a-b.ko.xz or a-b.ko.debug; NULL if a module's file is not named so. */
const char *module_name_of_file(const char *file_name, struct arena *arena);
void module_name_normalize(char *name);
