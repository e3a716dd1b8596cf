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
	const struct site *a = ((const struct probe *)left)->site;
	const struct site *b = ((const struct probe *)right)->site;

	return COMPARE(b->rank, a->rank) ?: COMPARE(b, a);
}

static void trade_places(struct probe **places, size_t count)
{
	AUTO_FREE struct probe *probes = xcalloc(count, sizeof(*probes));

	for (size_t i = 0; i < count; i++)
		probes[i] = *places[i];
	sort_items(probes, count, sizeof(*probes), compare_latest_first);
	for (size_t i = 0; i < count; i++)
		*places[i] = probes[i];
}

void put_in_definition_order(probe_vec *probes)
{
	size_t count = probes->count;

	if (count < 2 ||
	    !event_kind_of(probes->items->answer, PROBE_INSTRUCTION)->fires_last_defined_first)
		return;
	AUTO_FREE struct probe **places = xcalloc(count, sizeof(struct probe *));

	for (size_t i = 0; i < count; i++)
		places[i] = &probes->items[i];
	sort_items(places, count, sizeof(struct probe *), compare_by_address);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && places[end]->site->address == places[first]->site->address)
			end++;
		if (end - first > 1)
			trade_places(places + first, end - first);
	}
}
