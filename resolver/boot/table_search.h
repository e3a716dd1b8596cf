/* Finds the kernel's tables about its own code, where no symbols say where they are. */
#pragma once

#include "resolver/boot/bare_kernel.h"

/*
 * Names each that it finds as a module's section of the same use is named. `kallsyms` are the
 * addresses of that table, which is none of them.
 */
void search_tables(const struct bare_kernel *kernel, struct range kallsyms);
/* Names the kernel's BTF .BTF, if it has any. */
void search_btf(const struct bare_kernel *kernel);
