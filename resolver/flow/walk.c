#include "resolver/flow/walk.h"

struct walk walk_start(const struct flow_graph *flow)
{
	return (struct walk){.flow = flow, .seen = xcalloc(flow->nodes.count, 1)};
}

void walk_end(struct walk *walk)
{
	free(walk->seen);
	free(walk->pending.items);
}

void walk_add(struct walk *walk, uint32_t node)
{
	if (node == NO_INDEX || walk->seen[node])
		return;
	walk->seen[node] = true;
	vec_push(NULL, &walk->pending, node);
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
	if (!walk->pending.count)
		return false;
	*node = walk->pending.items[--walk->pending.count];
	return true;
}

bool flow_reaches(const struct flow_graph *flow, uint32_t from, uint32_t to)
{
	AUTO_WALK struct walk walk = walk_start(flow);

	walk_add_successors(&walk, from);
	for (uint32_t node; !walk.seen[to] && walk_next(&walk, &node);)
		walk_add_successors(&walk, node);
	return walk.seen[to];
}
