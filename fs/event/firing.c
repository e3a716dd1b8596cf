#include "fs/event/firing.h"

#include "fs/event/event_kind.h"

static int compare_by_address(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left;
	const struct probe *b = *(struct probe *const *)right;

	return COMPARE(a->site->address, b->site->address) ?: COMPARE(a, b);
}

static int compare_latest_first(const void *left, const void *right)
{
	const struct site *a = (*(const struct probe *const *)left)->site;
	const struct site *b = (*(const struct probe *const *)right)->site;

	return COMPARE(a->address, b->address) ?: COMPARE(b->rank, a->rank) ?: COMPARE(b, a);
}

probe_vec probes_in_definition_order(const probe_vec *probes)
{
	size_t count = probes->count;

	if (count < 2 ||
	    !event_kind_of(probes->items->answer, PROBE_INSTRUCTION)->fires_last_defined_first)
		return *probes;
	struct probe *result = arena_alloc(probes->items->answer->arena, count, sizeof(*result));
	AUTO_FREE const struct probe **places = xcalloc(count, sizeof(struct probe *));
	AUTO_FREE const struct probe **ordered = xcalloc(count, sizeof(struct probe *));

	for (size_t i = 0; i < count; i++)
		places[i] = &probes->items[i];
	sort_items(places, count, sizeof(struct probe *), compare_by_address);
	memcpy(ordered, places, count * sizeof(struct probe *));
	sort_items(ordered, count, sizeof(struct probe *), compare_latest_first);
	for (size_t i = 0; i < count; i++)
		result[places[i] - probes->items] = *ordered[i];
	return (probe_vec){result, count, count};
}
