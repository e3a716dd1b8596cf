#include "resolver/path/blame.h"

#include <stdio.h>

#include "resolver/debuginfo/types.h"
#include "resolver/path/holders.h"

static struct copy_line place_of_step(struct replayer *replayer, uint32_t step)
{
	return copy_line_at(&replayer->chart->body,
			    chart_address(replayer->chart, stride_at(replayer, step)->node));
}

static void add_place(struct replayer *replayer, struct copy_line place, uint32_t step,
		      struct origin *origin)
{
	vec_each(other, &origin->places) {
		if (other->place.copy == place.copy && other->place.line == place.line)
			return;
	}
	vec_push(replayer->arena, &origin->places,
		 {copy_line_positions(&replayer->chart->body, place, replayer->arena), place,
		  chart_address(replayer->chart, stride_at(replayer, step)->node), step});
}

void blame_instruction(struct replayer *replayer, uint32_t step, struct origin *origin)
{
	add_place(replayer, place_of_step(replayer, step), step, origin);
}

enum origin_kind blame_decision(struct replayer *replayer, const struct decision *decision,
				struct origin *origin)
{
	uint32_t step = decision->step == NO_INDEX ? decision->made : decision->step;

	add_place(replayer, place_of_step(replayer, step), step, origin);
	return ORIGIN_TEST;
}
