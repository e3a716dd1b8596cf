/* Paths as text. Nothing here looks at a file. */
#pragma once

#include <stdbool.h>

#include "resolver/base/memory.h"

/* Without the last slash: "" for a file in the root, "." for a bare name. */
const char *path_folder(const char *path, struct arena *arena);
const char *path_base(const char *path);
/* On the heap. Each part is relative to the one before, unless it is absolute. Any may be NULL. */
char *path_join(const char *const parts[], size_t count);
/* Whether `suffix` is the path's last parts, whole. */
bool path_ends_with(const char *path, const char *suffix);
