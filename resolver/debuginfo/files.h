/* The source files that have code, and for each the routines that hold some of it. */
#pragma once

#include "resolver/debuginfo/functions.h"

/* A routine has code from these lines of a file, though not from all between. */
struct file_use {
	const struct source_file *file;
	uint32_t routine;
	uint32_t first_line;
	uint32_t last_line;
};

struct indexed_file {
	const char *path;
	const struct file_use *items;
	size_t count;
};

struct files {
	VEC(struct indexed_file) all; /* by path */
	VEC(struct file_use) uses;
};

/* Reads every line table, on all cores. */
struct files *files_build(struct functions *functions);
void files_destroy(struct files *files);
