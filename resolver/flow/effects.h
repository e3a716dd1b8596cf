/* What instructions do to registers and memory, one by one and along paths. */
#pragma once

#include "resolver/flow/graph.h"

/* What some instructions may have changed. */
struct effects {
	uint64_t registers; /* as `writes` in struct instruction */
	bool memory;
};

struct store flow_store(const struct flow_graph *flow, uint32_t node);
void effects_add(struct effects *effects, const struct flow_graph *flow, uint32_t node);

/*
 * For each node, the registers that some path from the entry has written before it. What lies in
 * `padding` counts as writing nothing.
 */
uint64_t *flow_changed_registers(const struct flow_graph *flow, struct range padding,
				 struct arena *arena);
/* Whether just one instruction on all the paths to a node is known to write a register. */
bool flow_has_sole_writer(const struct flow_graph *flow, uint32_t node, uint64_t bit);

/* Whether a node runs, and is known to write the register that has this bit in `writes`. */
static inline bool flow_writes(const struct flow_graph *flow, uint32_t node, uint64_t bit)
{
	const struct flow_node *at = flow_node(flow, node);

	return at->instruction.writes != ALL_REGISTERS && (at->instruction.writes & bit) &&
	       at->is_reached;
}
