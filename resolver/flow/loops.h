/* What leads to what, in a flow graph. */
#pragma once

#include "resolver/flow/graph.h"

/* Whether the nodes are one and the same, or each leads to the other. */
bool flow_shares_loop(const struct flow_graph *flow, uint32_t one, uint32_t other);
/* Whether some path of one edge or more leads from one node to the other. */
bool flow_reaches(const struct flow_graph *flow, uint32_t from, uint32_t to);
