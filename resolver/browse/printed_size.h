/* The size that a kernel prints behind a symbol and an offset, as in vfs_read+0x4c/0x1a0. */
#pragma once

#include "resolver/image/image.h"

enum {
	/* Images are loaded at multiples of this, so an address keeps its low bits. */
	LOAD_ALIGNMENT = 4096
};

/* False proves that the size is from another build. */
bool symbol_has_printed_size(const struct image *image, const struct symbol *symbol, uint64_t size);
