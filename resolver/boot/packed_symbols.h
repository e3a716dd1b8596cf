/* Finds and reads kallsyms, the compressed list of symbols that a kernel carries. */
#pragma once

#include "resolver/boot/symbol_list.h"

/* What the addresses in the list are counted from. */
enum address_origin {
	ORIGIN_ZERO,
	ORIGIN_BYTES,	  /* the start of the bytes that were searched */
	ORIGIN_RELOCATED, /* a pointer that the file leaves empty, to be set at boot */
};

struct packed_symbols {
	symbol_list symbols; /* empty if there is no such table */
	enum address_origin origin;
	size_t pointer_at;   /* for ORIGIN_RELOCATED */
	struct range extent; /* of all its arrays, as offsets */
};

/* `file` gives the word size and the byte order. */
struct packed_symbols packed_symbols_find(const struct elf_file *file, struct bytes bytes,
					  struct arena *arena);
