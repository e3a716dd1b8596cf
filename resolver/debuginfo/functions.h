/*
 * The index that is built at mount: every copy of every function, out of line or inlined. It
 * holds only where their records are; all else is read from there when it is asked for.
 */
#pragma once

#include "resolver/base/lazy.h"
#include "resolver/debuginfo/reader.h"

/*
 * One copy of a function's code: a routine, which is out of line, or one that is inlined into a
 * routine. Its `copy_id` is its index in `copies`, where each routine is followed by what is
 * inlined into it. A variable named `routine` is a copy_id too. site/body.h has the copy as it is
 * worked on.
 */
struct indexed_copy {
	uint32_t unit;	   /* NO_INDEX if only a symbol tells of it */
	uint32_t offset;   /* of its record there */
	uint32_t parent;   /* the copy that it was inlined into; NO_INDEX for a routine */
	uint32_t function; /* number in `names` */
	uint32_t symbol;   /* of a routine */
};

struct functions {
	const struct image *image;
	struct debug_store *store;
	struct names names;
	VEC(struct indexed_copy) copies;
	uint32_t *by_function;	      /* copy ids, grouped */
	uint32_t *group_starts;	      /* in that, for each function and one more */
	uint32_t *function_of_symbol; /* for each symbol; NO_INDEX if it is no routine */
	size_t damaged_units;
	/* For addresses.h. Each is one block of the heap. */
	struct lazy routine_ranges, assembly_ranges;
	struct arena arena;
};

struct copy_id_list {
	const uint32_t *items;
	size_t count;
};

/* Work to do beside the scan: `first` loads the symbols, and `second` may use them. */
struct side_jobs {
	void (*first)(void *context);
	void (*second)(void *context);
	void *context;
};

void functions_build(struct functions *functions, const struct image *image,
		     struct debug_store *store, struct side_jobs side_jobs);
void functions_release(struct functions *functions);

struct copy_id_list function_copy_ids(const struct functions *functions, uint32_t function);
/* The routine that holds a copy, which may be the copy itself. */
uint32_t indexed_copy_routine(const struct functions *functions, uint32_t copy_id);
/* One past the last copy that is inlined into a routine. */
uint32_t routine_end(const struct functions *functions, uint32_t routine);
const struct symbol *routine_symbol(const struct functions *functions, uint32_t routine);
/* Without a unit, if only a symbol tells of it. */
struct debug_ref indexed_copy_ref(const struct functions *functions, uint32_t copy_id);
range_vec indexed_copy_ranges(const struct functions *functions, uint32_t copy_id,
			      struct arena *arena);

/* The function that a clone's or an alias's symbol stands for, or NO_INDEX. */
static inline uint32_t function_of_symbol(const struct functions *functions,
					  const struct symbol *symbol)
{
	return functions->function_of_symbol[symbol - functions->image->symbols.all.items];
}

static inline const struct indexed_copy *indexed_copy_at(const struct functions *functions,
							 uint32_t copy_id)
{
	return &functions->copies.items[copy_id];
}

static inline const char *indexed_copy_name(const struct functions *functions, uint32_t copy_id)
{
	return functions->names.strings.items[indexed_copy_at(functions, copy_id)->function];
}
