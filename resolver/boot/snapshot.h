/* The file that `apply snapshot` makes of a running kernel. docs/inputs.md has its format. */
#pragma once

#include "resolver/boot/bare_kernel.h"

bool is_snapshot(struct bytes bytes);
/* Takes over the mapping, even on failure. */
struct elf_file *snapshot_open(struct mapping *mapping, struct error *error);

/* The kernel's own, from its /proc/kallsyms. */
symbol_list snapshot_symbols(const struct elf_file *snapshot, struct arena *arena);
/* Gives a kernel that has its symbols the sections and the tables that go with them. */
void snapshot_lay_out(struct bare_kernel *kernel);

/* The names of the modules that were loaded. */
string_vec snapshot_modules(const struct elf_file *snapshot, struct arena *arena);
/* One of those, with its symbols. The snapshot must outlive it. */
struct elf_file *snapshot_open_module(const struct elf_file *snapshot, const char *name);
