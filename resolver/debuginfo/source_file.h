/* The names of source files: one object for each, so that files compare by address. */
#pragma once

struct source_file {
	const char *compiled_path;
	const char *path; /* below the source tree's root: relative, with no "." or ".." */
};

/* What is taken off the front of compiled paths. All are on the heap. */
struct source_roots {
	char *source;	/* with its final slash, or empty */
	char *build;	/* a kernel's generated files are below it; or NULL */
	char *unmapped; /* what a prefix map took from the others' paths; or NULL */
};

struct source_files;

/* Takes over the roots. */
struct source_files *source_files_create(struct source_roots roots);
void source_files_destroy(struct source_files *files);
/* Any thread may call it. */
const struct source_file *source_files_intern(struct source_files *files,
					      const char *compiled_path);
