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
/*
 * Whether the stack slot at `base + offset` is filled between a node and the next call, and on
 * some path not before it: then it holds leftovers there.
 */
bool flow_fills_slot_later(const struct flow_graph *flow, uint32_t node, uint16_t base,
			   int64_t offset);
