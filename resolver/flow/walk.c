#include "resolver/flow/walk.h"

struct walk walk_start(const struct flow_graph *flow)
{
	struct flow_notes *notes = flow->notes;
	struct trail *trail = notes->spare_trails;

	if (trail) {
		notes->spare_trails = trail->next_spare;
	} else {
		trail = arena_new(notes->arena, struct trail);
		trail->stamps =
			arena_alloc(notes->arena, flow->nodes.count, sizeof(*trail->stamps));
	}
	trail->stamp++;
	trail->pending.count = 0;
	return (struct walk){flow, trail};
}

void walk_end(struct walk *walk)
{
	if (walk->trail->stamp == UINT32_MAX)
		return;
	walk->trail->next_spare = walk->flow->notes->spare_trails;
	walk->flow->notes->spare_trails = walk->trail;
}

void walk_add(struct walk *walk, uint32_t node)
{
	if (node == NO_INDEX || walk_has_met(walk, node))
		return;
	walk->trail->stamps[node] = walk->trail->stamp;
	vec_push(walk->flow->notes->arena, &walk->trail->pending, node);
}

void walk_add_successors(struct walk *walk, uint32_t node)
{
	vec_each(successor, &flow_node(walk->flow, node)->successors)
		walk_add(walk, *successor);
}

void walk_add_predecessors(struct walk *walk, uint32_t node)
{
	vec_each(predecessor, &flow_node(walk->flow, node)->predecessors)
		walk_add(walk, *predecessor);
}

bool walk_next(struct walk *walk, uint32_t *node)
{
	u32_vec *pending = &walk->trail->pending;

	if (!pending->count)
		return false;
	*node = pending->items[--pending->count];
	return true;
}
