/* One kernel and its modules, as a shelf has them. */
#pragma once

#include "fs/catalog.h"
#include "fs/shelf/numbering.h"
#include "fs/shelf/survey.h"

struct build {
	struct borrower numbers;
	struct catalog *catalog;
	uint64_t serial;      /* differs for each of a shelf's builds */
	const char *build_id; /* these three are for a folder's builds */
	const char *release;  /* or NULL */
	const char *debug_path;
	const char *path;
	bool is_fetched; /* it is not in the folder, and debuginfod may or may not have it */
	struct settings settings;
	struct arena arena;

	/* With the shelf's lock. */
	size_t holders;
	bool has_left;
	uint64_t last_use;
};
typedef VEC(struct build *) build_vec;

/* Opens its kernel at once. In both of these, images' numbers stay below `limit`. */
struct build *build_open(const char *name, const struct settings *settings, uint32_t limit,
			 struct error *error);
/* One of a folder's, which opens nothing before its catalog is first held. */
struct build *build_create(const struct found_kernel *kernel, const struct settings *settings,
			   uint32_t limit);
void build_destroy(struct build *build);
