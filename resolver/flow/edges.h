/* Finds where control can go from each decoded node. For graph.c. */
#pragma once

#include "resolver/flow/graph.h"

struct edge {
	uint32_t from;
	uint32_t to;
};
typedef VEC(struct edge) edge_vec;

/*
 * Sets what the nodes say of their own ways on, and returns the edges other than those to the
 * next node. An edge may come twice.
 */
edge_vec edges_find(struct flow_graph *flow, const struct flow_source *source, struct arena *arena);
