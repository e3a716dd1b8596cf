/*
 * A path can be rebuilt if, from each waypoint, no two ways lead to the same next waypoint. We
 * begin with one in every block that takes a probe, and drop each in turn unless that would let
 * two ways meet unseen. Such a meeting is a tangle. Tangles that remain are those of blocks which
 * take no probe.
 *
 * A waypoint that records what its block's branch goes by is worth two: each of the two ways then
 * begins a search of its own. That halves the probes in a row of `if (...) goto out;`, and sees
 * round a forbidden block.
 */
#include "resolver/path/waypoints.h"

#include "resolver/base/hash.h"
#include "resolver/path/gauges.h"

enum {
	/* Of a search from one waypoint, in blocks. It keeps the whole choice linear. */
	LONGEST_SEARCH = 200,
	TOO_TANGLED = 1 << 16,
	/* How many instructions before a block's end a place for its probe is looked for. */
	LONGEST_LOOK = 24,
};

struct chooser {
	struct chart *chart;
	site_test *is_given;
	const void *context;
	struct waypoint *offers; /* for each block; `node` is NO_INDEX if it has none, or no more */
	bool *is_fixed;
	uint32_t *seen;
	uint32_t search;
	u32_vec pending, sources;
};

static bool is_watched(const struct chooser *chooser, uint32_t block)
{
	return block == chooser->chart->exit || chooser->offers[block].node != NO_INDEX;
}

static bool takes_probe(const struct chooser *chooser, uint32_t index, struct site *site)
{
	struct body *body = &chooser->chart->body;
	const struct flow_node *node = flow_node(chooser->chart->flow, index);
	struct spot spot = {
		SPOT_INSTRUCTION, {node->address, LAST_VIEW}, .copy = body_routine(body)};

	if (!node->is_decoded || node->is_delay_slot || node->instruction.is_predicated)
		return false;
	*site = (struct site){0};
	spot_place(body, &spot, site, &body->arena);
	return chooser->is_given(chooser->context, site, &body->arena);
}

/* The last instruction that takes a probe knows the most, unless an earlier one decides. */
static void find_offer(struct chooser *chooser, uint32_t block)
{
	struct chart *chart = chooser->chart;
	const struct flow_block *span = chart_span(chart, block);
	struct waypoint *offer = &chooser->offers[block];
	struct site site;

	for (uint32_t node = span->last + 1;
	     node-- > span->first &&
	     (offer->node == NO_INDEX || span->last - node < LONGEST_LOOK);) {
		bool decides = gauges_can_decide(chart, node);

		/* A jump that we do not know of may enter a block in its middle. */
		if (chart->flow->has_computed_jump && node > span->first && !decides &&
		    takes_probe(chooser, span->first, &site))
			node = span->first;
		if ((decides || offer->node == NO_INDEX) && takes_probe(chooser, node, &site))
			*offer = (struct waypoint){node, block, .decides = decides, .site = site};
		if (offer->decides ||
		    (offer->node != NO_INDEX && chart->blocks[block].untaken == NO_INDEX))
			return;
	}
}

static uint32_t tangles_ahead(struct chooser *chooser, const uint32_t *ways, size_t count)
{
	const struct chart *chart = chooser->chart;
	uint32_t tangles = 0;
	size_t visits = 0;

	chooser->search++;
	chooser->pending.count = 0;
	for (size_t i = 0; i < count; i++)
		vec_push(NULL, &chooser->pending, ways[i]);
	while (chooser->pending.count) {
		uint32_t block = chooser->pending.items[--chooser->pending.count];

		if (chart->blocks[block].is_dead_end)
			continue;
		if (chooser->seen[block] == chooser->search) {
			tangles++;
			continue;
		}
		chooser->seen[block] = chooser->search;
		if (is_watched(chooser, block))
			continue;
		if (++visits > LONGEST_SEARCH ||
		    chart->blocks[block].ways.count + chooser->pending.count > LONGEST_SEARCH)
			return TOO_TANGLED;
		vec_each(next, &chart->blocks[block].ways)
			vec_push(NULL, &chooser->pending, *next);
	}
	return tangles;
}

/* Also counts the searches that come to the block `goal`. */
static uint32_t tangles_after(struct chooser *chooser, uint32_t block, uint32_t goal,
			      uint32_t *arrivals)
{
	const u32_vec *ways = &chooser->chart->blocks[block].ways;
	size_t together = chooser->offers[block].decides ? 1 : ways->count;
	uint32_t tangles = 0;

	for (size_t i = 0; i < ways->count; i += together) {
		tangles += tangles_ahead(chooser, ways->items + i, together);
		*arrivals += chooser->seen[goal] == chooser->search;
	}
	return tangles;
}

/* The waypoints from which a block is the next. False if there are too many. */
static bool find_sources(struct chooser *chooser, uint32_t goal)
{
	size_t visits = 0;

	chooser->search++;
	chooser->sources.count = chooser->pending.count = 0;
	vec_push(NULL, &chooser->pending, goal);
	while (chooser->pending.count) {
		uint32_t block = chooser->pending.items[--chooser->pending.count];

		vec_each(from, &chooser->chart->blocks[block].ways_in) {
			visits += 1 + chooser->chart->blocks[*from].ways.count / 64;
			if (*from == goal || visits > LONGEST_SEARCH)
				return false;
			if (chooser->seen[*from] == chooser->search)
				continue;
			chooser->seen[*from] = chooser->search;
			u32_vec *list =
				is_watched(chooser, *from) ? &chooser->sources : &chooser->pending;

			vec_push(NULL, list, *from);
		}
	}
	return true;
}

/* A search from a large switch gives up at any but its first cases, if they are not watched. */
static bool is_late_case(const struct chart *chart, uint32_t block)
{
	vec_each(from, &chart->blocks[block].ways_in) {
		const u32_vec *ways = &chart->blocks[*from].ways;

		if (ways->count > LONGEST_SEARCH && block > ways->items[LONGEST_SEARCH])
			return true;
	}
	return false;
}

static void try_to_drop(struct chooser *chooser, uint32_t block)
{
	struct waypoint *offer = &chooser->offers[block];
	uint32_t node = offer->node;
	uint32_t arrivals = 0;
	uint32_t unused = 0;
	uint32_t before = 0;
	uint32_t after = 0;

	if (node == NO_INDEX || chooser->is_fixed[block] || is_late_case(chooser->chart, block) ||
	    !find_sources(chooser, block))
		return;
	offer->node = NO_INDEX;
	vec_each(source, &chooser->sources)
		after += tangles_after(chooser, *source, block, &unused);
	if (!after)
		return;
	offer->node = node;
	if (after >= TOO_TANGLED)
		return;
	vec_each(source, &chooser->sources)
		before += tangles_after(chooser, *source, block, &arrivals);
	before += arrivals * tangles_after(chooser, block, block, &unused);
	if (after <= before)
		offer->node = NO_INDEX;
}

static struct waypoint end_waypoint(struct chooser *chooser, enum spot_kind kind)
{
	struct chart *chart = chooser->chart;
	struct body *body = &chart->body;
	struct copy *routine = body_routine(body);
	struct spot spot = {kind, routine->entry, .copy = routine};
	struct waypoint waypoint = {NO_INDEX, .block = chart->exit};

	if (kind == SPOT_RETURN)
		spot.at.address = body->symbol->address;
	struct move move = spot_place(body, &spot, &waypoint.site, &body->arena);

	chooser->is_given(chooser->context, &waypoint.site, &body->arena);
	if (kind == SPOT_RETURN)
		return waypoint;
	waypoint.node = flow_find(chart->flow, waypoint.site.address);
	if (waypoint.node == NO_INDEX || !flow_node(chart->flow, waypoint.node)->is_decoded) {
		site_omit(&waypoint.site, OMISSION_VERDICT,
			  "a path takes the routine's instructions, and these cannot be decoded");
		return waypoint;
	}
	waypoint.block = flow_node(chart->flow, waypoint.node)->block;
	waypoint.decides = gauges_can_decide(chart, waypoint.node);
	waypoint.is_late = move.is_moved;
	return waypoint;
}

static void thin_out(struct chooser *chooser)
{
	const struct chart *chart = chooser->chart;

	/* A waypoint that decides is worth more, so the others go first. */
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t block = 0; block < chart->exit; block++) {
			if (chooser->offers[block].decides == pass)
				try_to_drop(chooser, block);
		}
	}
}

static void choose_between(struct chooser *chooser)
{
	struct chart *chart = chooser->chart;
	struct waypoint entry = chart->waypoints.items[ENTRY_WAYPOINT];
	uint32_t unused = 0;

	for (uint32_t block = 0; block < chart->exit; block++) {
		chooser->offers[block].node = NO_INDEX;
		if (!chart->blocks[block].is_dead_end && block != entry.block)
			find_offer(chooser, block);
	}
	chooser->offers[entry.block] = entry;
	chooser->is_fixed[entry.block] = true;
	/* Without a return probe, a call is seen to end in its last block. */
	vec_each(last, &chart->blocks[chart->exit].ways_in)
		chooser->is_fixed[*last] |= !chart_has_return(chart);
	thin_out(chooser);
	for (uint32_t block = 0; block < chart->exit; block++) {
		if (!is_watched(chooser, block))
			continue;
		chooser->offers[block].is_unsure = tangles_after(chooser, block, block, &unused);
		chart->unsure_places += chooser->offers[block].is_unsure;
		if (block == entry.block)
			chart->waypoints.items[ENTRY_WAYPOINT] = chooser->offers[block];
		else
			vec_push(&chart->body.arena, &chart->waypoints, chooser->offers[block]);
	}
}

static void measure_depths(struct chart *chart)
{
	uint16_t stack_pointer = chart_arch(chart)->stack_pointer;
	struct frame entry;
	struct frame frame;
	bool has_entry = debuginfo_frame_at(chart->body.debug, chart->body.symbol->address, &entry);

	vec_each(waypoint, &chart->waypoints) {
		bool is_known =
			has_entry && waypoint->node != NO_INDEX &&
			debuginfo_frame_at(chart->body.debug, waypoint->site.address, &frame) &&
			frame.base_register == stack_pointer;

		waypoint->depth = is_known ? frame.base_offset - entry.base_offset : -1;
	}
}

static uint32_t digest_of(const struct chart *chart)
{
	uint64_t hash = hash_string(0, chart->body.image->build_id);

	vec_each(waypoint, &chart->waypoints) {
		hash = hash_number(hash, waypoint->site.address);
		vec_each(gauge, &waypoint->gauges)
			hash = hash_number(hash, (uint64_t)gauge->offset * 256 + gauge->cell);
	}
	return (uint32_t)low_bits(hash, PATH_DIGEST_BITS);
}

void waypoints_choose(struct chart *chart, site_test *is_given, const void *context)
{
	AUTO_ARENA struct arena scratch = {0};
	struct chooser chooser = {
		chart,
		is_given,
		context,
		.offers = arena_alloc(&scratch, chart->exit, sizeof(*chooser.offers)),
		.is_fixed = arena_alloc(&scratch, chart->exit, sizeof(*chooser.is_fixed)),
		.seen = arena_alloc(&scratch, chart->exit + 1, sizeof(*chooser.seen)),
	};

	vec_push(&chart->body.arena, &chart->waypoints, end_waypoint(&chooser, SPOT_ENTRY));
	vec_push(&chart->body.arena, &chart->waypoints, end_waypoint(&chooser, SPOT_RETURN));
	if (site_is_given_at_boot(&chart->waypoints.items[ENTRY_WAYPOINT].site)) {
		choose_between(&chooser);
		for (uint32_t i = 0; i < chart->waypoints.count; i++)
			chart->blocks[chart->waypoints.items[i].block].waypoint = i;
		gauges_choose(chart);
		measure_depths(chart);
	}
	chart->digest = digest_of(chart);
	free(chooser.pending.items);
	free(chooser.sources.items);
}
