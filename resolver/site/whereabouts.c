#include "resolver/site/whereabouts.h"

#include "resolver/base/hash.h"

/* In a routine with fewer rows, lists are so short that to read one again is cheaper than to keep
 * it. */
enum {
	ROWS_WORTH_ITINERARIES = 1024
};

struct whereabouts {
	change_vec changes; /* by address */
};

static struct itinerary *read_itinerary(const struct location *location, struct arena *arena)
{
	struct itinerary *itinerary = arena_new(arena, struct itinerary);

	itinerary->stays = location->owner.unit->reader->stays(location, arena);
	return itinerary;
}

struct stay_search {
	const struct stay *stays;
	struct moment moment;
	uint32_t first; /* in the list, of those that hold */
};

static void consider_stay(void *context, const struct indexed_range *found)
{
	struct stay_search *search = context;

	if (stay_holds(&search->stays[found->number], search->moment))
		search->first = MIN(search->first, found->number);
}

const struct stay *itinerary_find(struct body *body, struct itinerary *itinerary,
				  struct moment moment)
{
	const struct stay *stays = itinerary->stays.items;
	struct stay_search search = {stays, moment, NO_INDEX};

	if (!itinerary->index.count) {
		for (uint32_t i = 0; i < itinerary->stays.count; i++)
			vec_push(&body->arena, &itinerary->index,
				 {{stays[i].start.address, stays[i].end.address}, .number = i});
		range_index_seal(&itinerary->index);
	}
	range_index_visit(&itinerary->index, moment.address, consider_stay, &search);
	return search.first != NO_INDEX && stays[search.first].expression.size
		       ? &stays[search.first]
		       : NULL;
}

bool body_stay_at(struct body *body, const struct location *location, struct moment moment,
		  struct stay *stay)
{
	if (location->kind != LOCATION_LIST || !body || body->rows.count < ROWS_WORTH_ITINERARIES)
		return location_stay_at(location, moment, stay);
	uint64_t key = hash_bytes(0, &location->owner, sizeof(location->owner));
	struct itinerary *itinerary = memo_find(&body->itineraries, key);

	if (!itinerary)
		memo_keep(&body->itineraries, key,
			  itinerary = read_itinerary(location, &body->arena));
	const struct stay *found = itinerary_find(body, itinerary, moment);

	if (found)
		*stay = *found;
	return found;
}

static void gather(change_vec *changes, struct scope *scope, size_t depth, struct arena *arena)
{
	scope_read(scope, arena);
	vec_each(variable, &scope->variables) {
		struct location location = debug_location(variable->ref);

		if (location.kind != LOCATION_LIST)
			continue;
		struct itinerary *itinerary = read_itinerary(&location, arena);

		vec_each(stay, &itinerary->stays) {
			vec_push(arena, changes, {stay->start.address, stay, itinerary});
			if (stay->end.address != stay->start.address)
				vec_push(arena, changes, {stay->end.address, stay, itinerary});
		}
	}
	for (size_t i = 0; i < scope->blocks.count && depth < MAX_BLOCK_DEPTH; i++)
		gather(changes, &scope->blocks.items[i], depth + 1, arena);
}

static int compare_changes(const void *left, const void *right)
{
	return COMPARE(((const struct change *)left)->address,
		       ((const struct change *)right)->address);
}

change_vec changes_between(struct body *body, struct copy *copy, uint64_t first, uint64_t last)
{
	if (!copy->whereabouts) {
		copy->whereabouts = arena_new(&body->arena, struct whereabouts);
		gather(&copy->whereabouts->changes, &copy->scope, 0, &body->arena);
		vec_sort(&copy->whereabouts->changes, compare_changes);
	}
	const change_vec *all = &copy->whereabouts->changes;
	size_t start = partition_point(all->items, all->count, change, change->address < first);
	size_t end = partition_point(all->items, all->count, change, change->address <= last);

	return start < end ? (change_vec){all->items + start, end - start, 0} : (change_vec){0};
}

bool whereabouts_change(struct body *body, struct copy *copy, struct moment after,
			struct moment until)
{
	change_vec changes = changes_between(body, copy, after.address, until.address);

	vec_each(change, &changes) {
		if (moment_compare(after, change->stay->start) < 0 &&
		    moment_compare(change->stay->start, until) <= 0)
			return true;
	}
	return false;
}
