/* Reading the tables that a kernel or a module keeps about its own code. */
#pragma once

#include "resolver/image/image.h"

struct table {
	uint64_t address;
	struct bytes bytes; /* empty if the image has no such table */
};

/*
 * A kernel merges its tables into other sections, between two symbols; a module does not. Where
 * kallsyms lacks those symbols, resolver/boot gives a table the section that a module would have.
 */
struct table_name {
	const char *start;
	const char *end;
	const char *section;
};

/* Entries of `size` bytes that begin with an address in code. */
struct table_layout {
	uint8_t size;
	bool is_relative; /* 32 bits, counted from the field itself; else a pointer */
};

/* Pointers that the file leaves to be relocated at boot are filled in, in a copy. */
struct table table_find(const struct image *image, struct table_name name, struct arena *arena);
/* The same for an array that is one variable. `symbol` may be NULL. */
struct table table_of_symbol(const struct image *image, const struct symbol *symbol,
			     struct arena *arena);

/* 0 beyond the table's end. */
uint64_t table_number(const struct image *image, const struct table *table, size_t offset,
		      size_t size);
uint64_t table_address(const struct image *image, const struct table *table, size_t offset,
		       bool is_relative);
/* The string that the pointer at `offset` leads to, or NULL. */
const char *table_string(const struct image *image, const struct table *table, size_t offset);
/* Where a pointer to a function leads: past a descriptor, and without a mode bit. */
uint64_t function_pointer_target(const struct image *image, uint64_t pointer);

/* Whether the entries, read that way, lead to code. */
bool table_has_layout(const struct image *image, const struct table *table,
		      struct table_layout layout);
/*
 * The size of an entry depends on the kernel's version and options, so it is found by trial: the
 * smallest from `least_size` on that fits. The size is 0 if none does.
 */
struct table_layout table_guess_layout(const struct image *image, const struct table *table,
				       uint8_t least_size);
/* The address that each entry begins with, in ascending order. */
u64_vec table_sites(const struct image *image, const struct table *table,
		    struct table_layout layout, struct arena *arena);

/* The index of the first site at or after an address. */
static inline size_t sites_from(const u64_vec *sites, uint64_t address)
{
	return partition_point(sites->items, sites->count, site, *site < address);
}

static inline bool sites_have(const u64_vec *sites, uint64_t address)
{
	size_t index = sites_from(sites, address);

	return index < sites->count && sites->items[index] == address;
}
