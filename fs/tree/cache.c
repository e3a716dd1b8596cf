#include "fs/tree/cache.h"

#include <errno.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

#include "resolver/base/hash.h"
#include "resolver/base/job.h"

enum {
	BUCKET_COUNT = 1 << 15,
	MALLOC_OVERHEAD = 48,	      /* for the allocations of one item */
	WAIT_NANOSECONDS = 100000000, /* between two looks at whether a waiter's job has failed */
};

struct item {
	uint64_t key;
	size_t holders;
	size_t cost; /* 0 while it is being made */
	LIST_ENTRY(item) in_bucket;
	TAILQ_ENTRY(item) in_idle;
	alignas(max_align_t) char value[];
};

LIST_HEAD(bucket, item);

struct cache {
	pthread_mutex_t lock;
	pthread_cond_t made;
	const struct cache_type *type;
	size_t cost;
	TAILQ_HEAD(, item) idle; /* those that nobody holds, oldest first */
	struct bucket buckets[BUCKET_COUNT];
};

struct cache *cache_create(const struct cache_type *type)
{
	struct cache *cache = xcalloc(1, sizeof(*cache));

	pthread_mutex_init(&cache->lock, NULL);
	pthread_cond_init(&cache->made, NULL);
	cache->type = type;
	TAILQ_INIT(&cache->idle);
	return cache;
}

static void free_item(const struct cache *cache, struct item *item)
{
	cache->type->release(item->value);
	free(item);
}

void cache_destroy(struct cache *cache)
{
	for (size_t i = 0; cache && i < BUCKET_COUNT; i++) {
		for (struct item *item = LIST_FIRST(&cache->buckets[i]), *next; item; item = next) {
			next = LIST_NEXT(item, in_bucket);
			free_item(cache, item);
		}
	}
	free(cache);
}

static struct bucket *bucket_of(struct cache *cache, uint64_t key)
{
	return &cache->buckets[hash_number(0, key) % BUCKET_COUNT];
}

static struct item *find_item(struct cache *cache, uint64_t key)
{
	struct item *item = LIST_FIRST(bucket_of(cache, key));

	while (item && item->key != key)
		item = LIST_NEXT(item, in_bucket);
	return item;
}

/* For one that is on no list of idle ones. */
static void drop_item(struct cache *cache, struct item *item)
{
	LIST_REMOVE(item, in_bucket);
	cache->cost -= item->cost;
	free_item(cache, item);
}

static void make_room(struct cache *cache)
{
	struct item *item = TAILQ_FIRST(&cache->idle);

	for (struct item *next; cache->cost > cache->type->budget && item; item = next) {
		next = TAILQ_NEXT(item, in_idle);
		TAILQ_REMOVE(&cache->idle, item, in_idle);
		drop_item(cache, item);
	}
}

/* Is called with the lock, and does without it meanwhile. */
static struct item *make_item(struct cache *cache, uint64_t key, cache_maker *make, void *context,
			      struct error *error)
{
	size_t size = sizeof(struct item) + cache->type->value_size;
	struct item *item = xcalloc(1, size);

	item->key = key;
	item->holders = 1;
	LIST_INSERT_HEAD(bucket_of(cache, key), item, in_bucket);
	pthread_mutex_unlock(&cache->lock);
	size_t cost = make(context, item->value, error)
			      ? size + MALLOC_OVERHEAD + cache->type->weigh(item->value)
			      : 0;

	pthread_mutex_lock(&cache->lock);
	pthread_cond_broadcast(&cache->made);
	if (!cost) {
		drop_item(cache, item);
		return NULL;
	}
	item->cost = cost;
	cache->cost += cost;
	make_room(cache);
	return item;
}

static void await_maker(struct cache *cache)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += WAIT_NANOSECONDS;
	until.tv_sec += until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	pthread_cond_clockwait(&cache->made, &cache->lock, CLOCK_MONOTONIC, &until);
}

const void *cache_hold(struct cache *cache, uint64_t key, cache_maker *make, void *context,
		       struct error *error)
{
	struct item *item;

	pthread_mutex_lock(&cache->lock);
	while ((item = find_item(cache, key)) && !item->cost && job_check(error))
		await_maker(cache);
	if (item && !item->cost)
		item = NULL;
	else if (item && !item->holders++)
		TAILQ_REMOVE(&cache->idle, item, in_idle);
	else if (!item && make)
		item = make_item(cache, key, make, context, error);
	else if (!item)
		error_set(error, ESTALE, "it has been forgotten");
	pthread_mutex_unlock(&cache->lock);
	return item ? item->value : NULL;
}

void cache_let_go(struct cache *cache, const void *value)
{
	struct item *item = (struct item *)((const char *)value - offsetof(struct item, value));

	pthread_mutex_lock(&cache->lock);
	item->holders--;
	if (!item->holders && item->cost > cache->type->budget && !cache->type->keeps_oversized)
		drop_item(cache, item);
	else if (!item->holders)
		TAILQ_INSERT_TAIL(&cache->idle, item, in_idle);
	pthread_mutex_unlock(&cache->lock);
}
