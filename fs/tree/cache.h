/* Values by key, kept within a budget. The least recently used goes first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "resolver/base/error.h"

struct cache_type {
	size_t value_size;
	size_t budget;
	/* One that is larger than the budget is kept until the next is made, and not only while
	 * held. */
	bool keeps_oversized;
	/* The bytes that a value, which has just been made, holds on the heap. */
	size_t (*weigh)(void *value);
	void (*release)(void *value);
};

/* Fills a zeroed value, which is released if it fails. */
typedef bool cache_maker(void *context, void *value, struct error *error);

struct cache;

struct cache *cache_create(const struct cache_type *type);
void cache_destroy(struct cache *cache);

/*
 * What is kept for a key; else what `make` gives, for which other callers then wait, unless their
 * job fails. Without `make`, it fails with ESTALE. The value stays until it is let go.
 */
const void *cache_hold(struct cache *cache, uint64_t key, cache_maker *make, void *context,
		       struct error *error);
void cache_let_go(struct cache *cache, const void *value);
