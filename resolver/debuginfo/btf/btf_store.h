/*
 * An image's BTF, as one unit. A ref's offset is a record's id; with ROUTINE_BIT, it is an index
 * in `routines`, and its part counts that routine's parameters from 1.
 */
#pragma once

#include "resolver/debuginfo/btf/btf_table.h"
#include "resolver/debuginfo/reader.h"

#define ROUTINE_BIT (UINT32_C(1) << 31)

/* A symbol that has a prototype under its name. */
struct btf_routine {
	const struct symbol *symbol;
	uint32_t function; /* the record's id */
	const char *doubt; /* why it may be called otherwise, or NULL */
	bool is_other;	   /* the prototype may be that of another function, or of its original */
};

struct btf_store {
	struct debug_store store;
	struct debug_unit unit;
	struct btf_table table, base;
	bool base_is_stubs; /* it only names the kernel's types */
	VEC(struct btf_routine) routines;
};

static inline const struct btf_store *btf_store_of(const struct debug_unit *unit)
{
	return (const struct btf_store *)((const char *)unit - offsetof(struct btf_store, unit));
}

static inline struct btf_record btf_record_of(struct debug_ref ref)
{
	return btf_record(&btf_store_of(ref.unit)->table, ref.offset);
}
