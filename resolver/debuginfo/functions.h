/*
 * The index that is built at mount: every copy of every function, out of line or inlined. It
 * holds only where their records are; all else is read from there when it is asked for.
 */
#pragma once

#include "resolver/base/lazy.h"
#include "resolver/debuginfo/reader.h"

/*
 * One copy of a function. A host is one that is out of line. Instances are in their units' order,
 * so those inlined into a host follow it.
 */
struct instance {
	uint32_t unit;	   /* NO_INDEX if only a symbol tells of it */
	uint32_t offset;   /* of its record there */
	uint32_t parent;   /* the instance that it was inlined into; NO_INDEX for a host */
	uint32_t function; /* number in `names` */
	uint32_t symbol;   /* of a host */
};

struct functions {
	const struct image *image;
	struct debug_store *store;
	struct names names;
	VEC(struct instance) instances;
	uint32_t *by_function;	      /* instances, grouped */
	uint32_t *group_starts;	      /* in that, for each function and one more */
	uint32_t *function_of_symbol; /* for each symbol; NO_INDEX if it is no routine */
	size_t damaged_units;
	struct lazy host_ranges,
		assembly_ranges; /* for addresses.h; each is one block of the heap */
	struct arena arena;
};

struct instance_list {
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

struct instance_list function_instances(const struct functions *functions, uint32_t function);
uint32_t instance_host(const struct functions *functions, uint32_t instance);
/* One past the last instance that is inlined into a host. */
uint32_t host_end(const struct functions *functions, uint32_t host);
const struct symbol *host_symbol(const struct functions *functions, uint32_t host);
/* Without a unit, if only a symbol tells of it. */
struct debug_ref instance_ref(const struct functions *functions, uint32_t instance);
range_vec instance_ranges(const struct functions *functions, uint32_t instance,
			  struct arena *arena);
/* The function that a clone's or an alias's symbol stands for, or NO_INDEX. */
static inline uint32_t function_of_symbol(const struct functions *functions,
					  const struct symbol *symbol)
{
	return functions->function_of_symbol[symbol - functions->image->symbols.all.items];
}

static inline const struct instance *instance_at(const struct functions *functions, uint32_t index)
{
	return &functions->instances.items[index];
}

static inline const char *instance_name(const struct functions *functions, uint32_t index)
{
	return functions->names.strings.items[instance_at(functions, index)->function];
}
