/*
 * The tree of one build. Ids here are the build's own, in which its kernel is image 0. The caches
 * are shared by all builds, and the build's serial number is in each key.
 */
#pragma once

#include "fs/shelf/shelf.h"
#include "fs/tree/cache.h"
#include "fs/tree/content.h"

/* A node of a build; or, with a name, an unlisted file in that directory. */
struct address {
	struct build *build;
	struct cache *points;
	node_id id;
	const char *name;
};

bool build_render(const struct address *address, struct content *content, struct error *error);
/* Checks that a directory is there. */
bool build_stamp_directory(const struct address *address, uint64_t *stamp, struct error *error);
/* `child` is 0 if the name is not that of a listed node. */
bool build_find(const struct address *directory, const char *name, node_id *child,
		struct error *error);
void build_explain(const struct address *directory, const char *name, struct text *why);
/* The root and its files, which can still be read when the image cannot. */
bool outlives_image(node_id id);
