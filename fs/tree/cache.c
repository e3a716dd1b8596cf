#include "fs/tree/cache.h"

#include <pthread.h>
#include <sys/queue.h>

#include "resolver/base/hash.h"

enum {
	BUCKET_COUNT = 1 << 15,
	MALLOC_OVERHEAD = 48, /* for the allocations of one item */
};

struct item {
	struct content content; /* first, so that it leads back to the item */
	node_id id;
	size_t holders;
	size_t cost; /* 0 while it is being made */
	LIST_ENTRY(item) in_bucket;
	TAILQ_ENTRY(item) in_idle;
};

LIST_HEAD(bucket, item);

struct cache {
	pthread_mutex_t lock;
	pthread_cond_t made;
	size_t budget;
	size_t cost;
	TAILQ_HEAD(, item) idle; /* those that nobody holds, oldest first */
	struct bucket buckets[BUCKET_COUNT];
};

struct cache *cache_create(size_t budget)
{
	struct cache *cache = xcalloc(1, sizeof(*cache));

	pthread_mutex_init(&cache->lock, NULL);
	pthread_cond_init(&cache->made, NULL);
	cache->budget = budget;
	TAILQ_INIT(&cache->idle);
	return cache;
}

static void free_item(struct item *item)
{
	text_release(&item->content.text);
	free(item->content.entries.items);
	free(item);
}

void cache_destroy(struct cache *cache)
{
	for (size_t i = 0; cache && i < BUCKET_COUNT; i++) {
		for (struct item *item = LIST_FIRST(&cache->buckets[i]), *next; item; item = next) {
			next = LIST_NEXT(item, in_bucket);
			free_item(item);
		}
	}
	free(cache);
}

static struct bucket *bucket_of(struct cache *cache, node_id id)
{
	return &cache->buckets[hash_number(0, id) % BUCKET_COUNT];
}

static struct item *find_item(struct cache *cache, node_id id)
{
	struct item *item = LIST_FIRST(bucket_of(cache, id));

	while (item && item->id != id)
		item = LIST_NEXT(item, in_bucket);
	return item;
}

/* One that is larger than the budget outlives its lookup, since a read is likely to follow. */
static void make_room(struct cache *cache)
{
	struct item *item = TAILQ_FIRST(&cache->idle);

	for (struct item *next; cache->cost > cache->budget && item; item = next) {
		next = TAILQ_NEXT(item, in_idle);
		TAILQ_REMOVE(&cache->idle, item, in_idle);
		LIST_REMOVE(item, in_bucket);
		cache->cost -= item->cost;
		free_item(item);
	}
}

static size_t trim(struct content *content)
{
	struct text *text = &content->text;

	if (text->bytes) {
		text->capacity = text->length + 1;
		text->bytes = xrealloc(text->bytes, text->capacity, 1);
	}
	return sizeof(struct item) + MALLOC_OVERHEAD + text->capacity +
	       content->entries.capacity * sizeof(struct entry);
}

/* Is called with the lock, and does without it meanwhile. */
static struct item *make_item(struct cache *cache, node_id id, content_maker *make, void *context,
			      struct error *error)
{
	struct item *item = xcalloc(1, sizeof(*item));

	item->id = id;
	item->holders = 1;
	LIST_INSERT_HEAD(bucket_of(cache, id), item, in_bucket);
	pthread_mutex_unlock(&cache->lock);
	size_t cost = make(context, &item->content, error) ? trim(&item->content) : 0;

	pthread_mutex_lock(&cache->lock);
	pthread_cond_broadcast(&cache->made);
	if (!cost) {
		LIST_REMOVE(item, in_bucket);
		free_item(item);
		return NULL;
	}
	item->cost = cost;
	cache->cost += cost;
	make_room(cache);
	return item;
}

const struct content *cache_hold(struct cache *cache, node_id id, content_maker *make,
				 void *context, struct error *error)
{
	struct item *item;

	pthread_mutex_lock(&cache->lock);
	while ((item = find_item(cache, id)) && !item->cost)
		pthread_cond_wait(&cache->made, &cache->lock);
	if (item && !item->holders++)
		TAILQ_REMOVE(&cache->idle, item, in_idle);
	else if (!item && make)
		item = make_item(cache, id, make, context, error);
	pthread_mutex_unlock(&cache->lock);
	return item ? &item->content : NULL;
}

void cache_let_go(struct cache *cache, const struct content *content)
{
	struct item *item = (struct item *)content;

	pthread_mutex_lock(&cache->lock);
	if (!--item->holders)
		TAILQ_INSERT_TAIL(&cache->idle, item, in_idle);
	pthread_mutex_unlock(&cache->lock);
}
