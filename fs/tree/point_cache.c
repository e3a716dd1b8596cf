#include "fs/tree/point_cache.h"

#include <errno.h>
#include <stdatomic.h>

#include "fs/event/event_name.h"
#include "resolver/base/hash.h"

struct resolving {
	struct resolver *resolver;
	const struct request *request;
	bool is_listed;
};

static atomic_uint_fast64_t pattern_serial;

static size_t weigh(void *point)
{
	return ((struct point *)point)->arena.size;
}

static void release(void *point)
{
	arena_release(&((struct point *)point)->arena);
}

const struct cache_type point_cache = {sizeof(struct point), 4 << 20, false, weigh, release};

static bool make(void *context, void *value, struct error *error)
{
	const struct resolving *resolving = context;
	struct point *point = value;

	if (resolver_resolve(resolving->resolver, resolving->request, point, error))
		return true;
	point->sites.count = 0;
	vec_push(&point->arena, &point->notes,
		 {.sentence = arena_strdup(&point->arena, error->text)});
	return resolving->is_listed && error->code == ENOENT;
}

/* A point has strings of its resolver's, so it is of no use once its module has been closed. */
static uint64_t key_of(const struct visit *visit, const struct resolving *resolving,
		       enum detail detail)
{
	const struct request *request = resolving->request;
	const uint8_t traits[] = {resolving->is_listed,	     request->list_members,
				  request->out_of_line_only, request->is_before_loading,
				  request->wants_exits,	     (uint8_t)detail};
	uint64_t key = hash_number(hash_request(request), visit->image->opening);

	/* A point has no provenance, so one that is made of source is for this job alone. */
	if (request->kind == POINT_PATTERN)
		key = hash_number(key, ++pattern_serial);
	key = hash_number(key, request->symbol_size);
	vec_each(argument, &request->arguments)
		key = hash_string(key, argument->text);
	return hash_bytes(key, traits, sizeof(traits));
}

const struct point *point_hold(struct visit *visit, const struct request *request, bool is_listed)
{
	struct resolving resolving = {visit->resolver, request, is_listed};
	const struct point *fuller = NULL;

	if (request->detail != DETAIL_FULL)
		fuller = cache_hold(visit->points, key_of(visit, &resolving, DETAIL_FULL), NULL,
				    NULL, visit->error);
	return fuller
		       ?: cache_hold(visit->points, key_of(visit, &resolving, request->detail),
				     make, &resolving, visit->error);
}
