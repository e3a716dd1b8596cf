/* Finds out at which address a flat kernel's bytes belong, and cuts them into sections. */
#pragma once

#include "resolver/boot/bare_kernel.h"
#include "resolver/boot/packed_symbols.h"

/*
 * Moves the symbols to the addresses that the kernel was linked at, and sets the pointers that it
 * would set at boot. `packed` tells how the symbols are counted, or is NULL if they may have been
 * moved by any distance. False if the bytes do not hold all of the text.
 */
bool lay_out_flat_kernel(struct bare_kernel *kernel, const struct packed_symbols *packed);
/* Then adds a section for the symbols that lie beyond the bytes. */
void add_flat_bss(struct bare_kernel *kernel);
