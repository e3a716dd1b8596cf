/*
 * Nodes that lead to each other are one loop, and any other node is a loop by itself. The loops are
 * numbered so that no edge leads to a lower number, which spares most searches for a path.
 */
#include "resolver/flow/loops.h"

#include "resolver/flow/walk.h"

struct descent {
	uint32_t node;
	uint32_t successors_tried;
};

/* The reached nodes, each after all that a search in depth has found from it. The caller frees it.
 */
static u32_vec order_of_finishing(const struct flow_graph *flow)
{
	AUTO_FREE bool *is_found = xcalloc(flow->nodes.count, sizeof(*is_found));
	VEC(struct descent) path = {0};
	u32_vec order = {0};

	for (uint32_t root = 0; root < flow->nodes.count; root++) {
		if (!is_found[root] && flow_node(flow, root)->is_reached)
			vec_push(NULL, &path, {root, 0});
		while (path.count) {
			struct descent *last = vec_last(&path);
			const struct node_list *next = &flow_node(flow, last->node)->successors;

			is_found[last->node] = true;
			if (last->successors_tried == next->count) {
				vec_push(NULL, &order, last->node);
				path.count--;
				continue;
			}
			uint32_t node = next->items[last->successors_tried++];

			if (!is_found[node])
				vec_push(NULL, &path, {node, 0});
		}
	}
	free(path.items);
	return order;
}

/* Kosaraju's method. A node that is not reached has 0, as nothing that is reached leads to it. */
static const uint32_t *loop_numbers(const struct flow_graph *flow)
{
	if (flow->notes->loops)
		return flow->notes->loops;
	uint32_t *loops = arena_alloc(flow->notes->arena, flow->nodes.count, sizeof(*loops));
	AUTO_WALK struct walk walk = walk_start(flow);
	u32_vec order = order_of_finishing(flow);

	for (uint32_t number = 1, node; order.count; number++) {
		for (walk_add(&walk, order.items[--order.count]); walk_next(&walk, &node);) {
			loops[node] = number;
			walk_add_predecessors(&walk, node);
		}
	}
	free(order.items);
	return flow->notes->loops = loops;
}

bool flow_shares_loop(const struct flow_graph *flow, uint32_t one, uint32_t other)
{
	const uint32_t *loops = loop_numbers(flow);

	return one == other || (loops[one] && loops[one] == loops[other]);
}

bool flow_reaches(const struct flow_graph *flow, uint32_t from, uint32_t to)
{
	const uint32_t *loops = loop_numbers(flow);
	AUTO_WALK struct walk walk = walk_start(flow);

	if (from != to && flow_shares_loop(flow, from, to))
		return true;
	walk_add_successors(&walk, from);
	for (uint32_t node; walk_next(&walk, &node);) {
		if (flow_shares_loop(flow, node, to))
			return true;
		if (loops[node] <= loops[to])
			walk_add_successors(&walk, node);
	}
	return false;
}
