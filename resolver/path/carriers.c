#include "resolver/path/carriers.h"

#include "resolver/path/holders.h"

carrier_vec chart_carriers(struct chart *chart, struct arena *arena)
{
	carrier_vec carriers = {0};

	for (uint32_t i = 0; i < chart->flow->nodes.count; i++) {
		const struct flow_node *at = flow_node(chart->flow, i);
		const struct chart_node *node = &chart->nodes[i];
		uint32_t mover = chart_mover(chart, i);

		if (at->is_reached && call_may_be_returned(chart, i))
			vec_push(arena, &carriers,
				 {chart_address(chart, mover),
				  node->transfer == TRANSFER_CALL
					  ? at->address + at->instruction.length
					  : 0,
				  node->callee, node->callee_address,
				  arch_register_name(chart_arch(chart),
						     chart->nodes[mover].target)});
	}
	return carriers;
}
