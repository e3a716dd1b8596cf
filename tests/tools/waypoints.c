/* waypoints IMAGE EVERY: counts the blocks, and the probes of the paths, of every EVERYth routine.
 */
#include <stdio.h>

#include "resolver/point/find_path.h"
#include "tests/tools/tool.h"

int main(int count, char **arguments)
{
	struct resolver *resolver = open_or_exit(count == 3, arguments, "waypoints IMAGE EVERY");
	size_t every = MAX(strtoul(arguments[2], NULL, 10), 1);
	size_t seen = 0, routines = 0, blocks = 0, probed = 0, unsure = 0;

	for (uint32_t routine = 0; routine < resolver->debug->functions.copies.count; routine++) {
		if (!resolver_routine_symbol(resolver, routine) || seen++ % every)
			continue;
		struct chart *chart = resolver_chart(resolver, routine);

		if (site_is_given(&chart->waypoints.items[ENTRY_WAYPOINT].site)) {
			routines++;
			unsure += chart->unsure_places > 0;
			vec_each(block, &chart->flow->blocks)
				blocks += flow_node(chart->flow, block->first)->is_reached;
			vec_each(waypoint, &chart->waypoints)
				probed += waypoint->node != NO_INDEX;
		}
		chart_destroy(chart);
	}
	printf("%zu routines, %zu of them with an unsure place; %zu blocks, %zu of them probed\n",
	       routines, unsure, blocks, probed);
	resolver_destroy(resolver);
	return 0;
}
