/* What has been made for nodes, kept within a budget. The least recently used goes first. */
#pragma once

#include "fs/tree/node.h"
#include "resolver/base/error.h"
#include "resolver/base/text.h"
#include "resolver/base/vec.h"

struct entry {
	node_id id;
	size_t name; /* where it starts in the directory's text */
};

struct content {
	struct text text; /* a file's bytes, a link's target, or a directory's names */
	VEC(struct entry) entries;
	uint64_t stamp; /* changes when the text does */
};

typedef bool content_maker(void *context, struct content *content, struct error *error);

struct cache;

struct cache *cache_create(size_t budget);
void cache_destroy(struct cache *cache);

/*
 * What is kept for a node; else what `make` gives, for which other callers then wait. NULL if
 * that fails, or is NULL. The content stays until it is let go.
 */
const struct content *cache_hold(struct cache *cache, node_id id, content_maker *make,
				 void *context, struct error *error);
void cache_let_go(struct cache *cache, const struct content *content);
