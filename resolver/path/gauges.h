/* What each waypoint records. */
#pragma once

#include "resolver/path/chart.h"

/* Whether a few registers before a node tell which way the branch at the end of its block goes. */
bool gauges_can_decide(const struct chart *chart, uint32_t node);
/* For all waypoints. Those between the entry and the return get equally many, to share an event. */
void gauges_choose(struct chart *chart);
/* The fields of a waypoint's event, in the order of its gauges. */
field_vec gauges_fields(const struct chart *chart, const struct waypoint *waypoint,
			struct arena *arena);
