/* Makes an ELF symbol table of a list, so that nothing else needs to know of lists. */
#pragma once

#include "resolver/boot/bare_kernel.h"

/* Adds .symtab to a file that has its other sections. */
void make_symbol_table(const struct bare_kernel *kernel);
