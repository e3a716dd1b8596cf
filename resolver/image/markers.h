/* Static markers (SDT), which a program lists in its .note.stapsdt section. */
#pragma once

#include "resolver/image/image.h"

struct marker {
	const char *provider;
	const char *name;
	uint64_t address;
	uint64_t semaphore;    /* the address of its reference counter, or 0 */
	const char *arguments; /* as the assembler wrote them: "-4@%edi 8@16(%rsp)" */
};

typedef VEC(struct marker) marker_vec;

/* In the order of the notes. A marker that was inlined comes once for each copy. */
marker_vec markers_read(const struct image *image, struct arena *arena);
