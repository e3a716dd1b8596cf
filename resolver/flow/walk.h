/* A walk over a flow graph that meets each node once. */
#pragma once

#include "resolver/flow/graph.h"

struct walk {
	const struct flow_graph *flow;
	uint8_t *seen;
	u32_vec pending;
};

#define AUTO_WALK __attribute__((cleanup(walk_end)))

struct walk walk_start(const struct flow_graph *flow);
void walk_end(struct walk *walk);
/* NO_INDEX adds nothing. */
void walk_add(struct walk *walk, uint32_t node);
void walk_add_successors(struct walk *walk, uint32_t node);
void walk_add_predecessors(struct walk *walk, uint32_t node);
bool walk_next(struct walk *walk, uint32_t *node);

/* Whether some path of one edge or more leads from one node to the other. */
bool flow_reaches(const struct flow_graph *flow, uint32_t from, uint32_t to);
