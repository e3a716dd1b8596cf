/* --cat, --ls and --explain: all that needs no FUSE. */
#pragma once

#include "fs/options.h"
#include "fs/tree/tree.h"

/* These two say on stderr what went wrong. */
bool run_command(const struct options *options);
int run_reading(const struct options *options);
/* Follows symlinks. For a name that is absent, `why` may get a better reason than the error's. */
bool walk_path(struct tree *tree, const char *path, node_id *id, struct text *why,
	       struct error *error);
