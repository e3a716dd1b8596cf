/* When the code fills a slot of its stack. */
#pragma once

#include "resolver/flow/graph.h"

/*
 * Whether the stack slot at `base + offset` is filled between a node and the next call, and on
 * some path not before it: then it holds leftovers there.
 */
bool flow_fills_slot_later(const struct flow_graph *flow, uint32_t node, uint16_t base,
			   int64_t offset);
