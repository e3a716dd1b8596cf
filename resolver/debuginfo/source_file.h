/* The names of source files: one object for each, so that files compare by address. */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

struct source_file {
	const char *compiled_path;
	const char *path; /* below the source tree's root: relative, with no "." or ".." */
};

struct paths;

/* Joins the parts, each relative to the one before unless it is absolute. Any may be NULL. */
char *path_join(const char *const parts[], size_t count);
const struct source_file *paths_intern(struct dwarf *dwarf, const char *compiled_path);
void paths_destroy(struct paths *paths);

/* Whether `suffix` is the path's last parts, whole. */
bool path_ends_with(const char *path, const char *suffix);
