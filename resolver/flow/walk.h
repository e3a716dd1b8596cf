/* A walk over a flow graph that meets each node once. It costs no more than the nodes that it
 * meets. */
#pragma once

#include "resolver/flow/graph.h"

/* The memory of a walk, which the next one takes over without clearing it. */
struct trail {
	uint32_t *stamps; /* for each node, that of the last walk to meet it */
	uint32_t stamp;
	u32_vec pending;
	struct trail *next_spare;
};

struct walk {
	const struct flow_graph *flow;
	struct trail *trail;
};

#define AUTO_WALK __attribute__((cleanup(walk_end)))

struct walk walk_start(const struct flow_graph *flow);
void walk_end(struct walk *walk);
/* NO_INDEX adds nothing. */
void walk_add(struct walk *walk, uint32_t node);
void walk_add_successors(struct walk *walk, uint32_t node);
void walk_add_predecessors(struct walk *walk, uint32_t node);
bool walk_next(struct walk *walk, uint32_t *node);

/* Whether a node has been added. */
static inline bool walk_has_met(const struct walk *walk, uint32_t node)
{
	return walk->trail->stamps[node] == walk->trail->stamp;
}
