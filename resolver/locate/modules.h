/* The modules that go with a kernel: their names, and the files that make up each. */
#pragma once

#include "resolver/image/image.h"

struct module_file {
	const char *name; /* with '_' for '-', as the kernel has it */
	const char *path;
	const char *debug_path; /* its twin with DWARF, or NULL */
	uint64_t stamp;		/* changes when the files do */
	uint64_t state;		/* module_file_state(), when it was listed */
	bool is_in_snapshot;	/* it has no file of its own */
};

struct module_list {
	VEC(struct module_file) files; /* by name */
	struct arena arena;
};

/* Where to look: `given`, or else what is found beside the kernel. It walks no tree. */
string_vec module_folders(const struct image *kernel, const char *given, struct arena *arena);
/* Those in the folders, and those that were loaded if the kernel, which may be NULL, is a snapshot.
 */
struct module_list *module_list_create(const struct image *kernel, const string_vec *folders);
void module_list_destroy(struct module_list *list);
/* `-` and `_` are alike. NO_INDEX if there is none. */
uint32_t module_list_find(const struct module_list *list, const char *name);

/* Differs after a write, a touch or a replacement of either file. */
uint64_t module_file_state(const struct module_file *file);
/* Fails if it was built for another kernel. */
struct image *module_open(const struct module_file *file, const struct image *kernel,
			  struct error *error);
