#include "resolver/path/legs.h"

enum {
	MOST_ENDS_TRIED = 64
};

static bool has_waypoint(const struct chart *chart, uint32_t block)
{
	return chart->blocks[block].waypoint != NO_INDEX;
}

static void find_blocks_that_reach(struct chart *chart, struct waypoint *waypoint)
{
	AUTO_FREE bool *is_seen = xcalloc(chart->exit + 1, sizeof(*is_seen));
	u32_vec *blocks = &waypoint->blocks_that_reach;

	vec_push(&chart->body.arena, blocks, waypoint->block);
	for (size_t i = 0; i < blocks->count; i++) {
		vec_each(from, &chart->blocks[blocks->items[i]].ways_in) {
			if (!is_seen[*from] && !has_waypoint(chart, *from))
				vec_push(&chart->body.arena, blocks, *from);
			is_seen[*from] = true;
		}
	}
	vec_sort(blocks, compare_u32);
}

bool leg_can_pass(struct chart *chart, uint32_t block, uint32_t waypoint)
{
	struct waypoint *end = &chart->waypoints.items[waypoint];
	const u32_vec *blocks = &end->blocks_that_reach;

	if (has_waypoint(chart, block))
		return block == end->block;
	if (!blocks->count)
		find_blocks_that_reach(chart, end);
	size_t at = partition_point(blocks->items, blocks->count, item, *item < block);

	return at < blocks->count && blocks->items[at] == block;
}

/* The blocks that come after a fork and before `end`, nearest first. False if a way avoids `end`.
 */
static bool blocks_between(struct chart *chart, uint32_t fork, uint32_t end, uint32_t waypoint,
			   u32_vec *blocks)
{
	AUTO_FREE bool *is_seen = xcalloc(chart->exit + 1, sizeof(*is_seen));

	blocks->count = 0;
	for (size_t i = 0; i <= blocks->count; i++) {
		vec_each(next, &chart->blocks[i ? blocks->items[i - 1] : fork].ways) {
			if (*next == end || is_seen[*next] || !leg_can_pass(chart, *next, waypoint))
				continue;
			if (has_waypoint(chart, *next))
				return false;
			is_seen[*next] = true;
			vec_push(&chart->body.arena, blocks, *next);
		}
	}
	return true;
}

const struct detour *leg_detour(struct chart *chart, uint32_t fork, uint32_t waypoint)
{
	struct detour *detour = chart->blocks[fork].detours;
	u32_vec nearer = {0};

	for (; detour; detour = detour->next) {
		if (detour->waypoint == waypoint)
			return detour;
	}
	detour = arena_new(&chart->body.arena, struct detour);
	*detour = (struct detour){waypoint, .end = chart->waypoints.items[waypoint].block,
				  .next = chart->blocks[fork].detours};
	blocks_between(chart, fork, detour->end, waypoint, &detour->blocks);
	for (size_t i = 0; i < MIN(detour->blocks.count, MOST_ENDS_TRIED); i++) {
		uint32_t end = detour->blocks.items[i];

		if (end != fork && blocks_between(chart, fork, end, waypoint, &nearer)) {
			detour->end = end;
			detour->blocks = nearer;
			break;
		}
	}
	return chart->blocks[fork].detours = detour;
}
