#include "resolver/debuginfo/debuginfo.h"

#include <stdlib.h>

#include "resolver/debuginfo/btf/btf_reader.h"
#include "resolver/debuginfo/dwarf/dwarf_reader.h"

/* The richest first. */
static const struct debug_reader *const readers[] = {&dwarf_reader, &btf_reader};

struct debug_store *debug_store_open(const struct image *image, const struct image *kernel)
{
	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		struct debug_store *store = readers[i]->open(image, kernel);

		if (store->unit_count || store->warning)
			return store;
		readers[i]->close(store);
	}
	return readers[0]->open(image, kernel);
}

struct debuginfo *debuginfo_create(const struct image *image, struct debug_store *store,
				   struct debuginfo *kernel, struct side_jobs side_jobs)
{
	struct debuginfo *debug = xcalloc(1, sizeof(*debug));

	debug->image = image;
	debug->kernel = kernel;
	debug->store = store;
	/* Even a stripped image may have rules for its frames. */
	debug->frames = store->reader->frame_at ? store : readers[0]->open(image, NULL);
	functions_build(&debug->functions, image, store, side_jobs);
	debug->returning = xcalloc(image->symbols.all.count, sizeof(*debug->returning));
	return debug;
}

void debuginfo_destroy(struct debuginfo *debug)
{
	files_destroy(lazy_peek(&debug->files));
	globals_destroy(lazy_peek(&debug->globals));
	free(debug->returning);
	functions_release(&debug->functions);
	if (debug->frames != debug->store)
		debug->frames->reader->close(debug->frames);
	debug->store->reader->close(debug->store);
	free(debug);
}

static void *make_files(void *functions)
{
	return files_build(functions);
}

const struct files *debuginfo_files(struct debuginfo *debug)
{
	return lazy_get(&debug->files, make_files, &debug->functions);
}

static void *make_globals(void *store)
{
	return globals_build(store);
}

const struct globals *debuginfo_globals(struct debuginfo *debug)
{
	return lazy_get(&debug->globals, make_globals, debug->store);
}
