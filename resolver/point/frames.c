#include "resolver/point/frames.h"

#include "resolver/debuginfo/addresses.h"
#include "resolver/point/building.h"

/* NULL if it is not known. */
static const struct flow_node *node_holding(struct body *body, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	size_t after = partition_point(flow->nodes.items, flow->nodes.count, node,
				       node->address <= address);
	const struct flow_node *node = after ? flow_node(flow, (uint32_t)after - 1) : NULL;

	return node && node->is_decoded && address - node->address < node->instruction.length
		       ? node
		       : NULL;
}

uint64_t frame_address_of_return(struct resolver *resolver, const struct symbol *symbol,
				 uint64_t address)
{
	if (address == symbol->address)
		return address;
	uint32_t routine = routine_at(&resolver->debug->functions, address - 1);

	if (routine == NO_INDEX)
		return address - 1;
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);
	const struct flow_node *before = node_holding(&body, address - 1);
	const struct flow_node *after = node_holding(&body, address);

	if (!before)
		return address - 1;
	if (before->is_delay_slot && before[-1].instruction.flow == FLOW_CALL)
		return before[-1].address;
	/* The kernel patches calls into other instructions, and a probe's trap ends within one. */
	if (before->instruction.flow == FLOW_CALL || !after || after == before ||
	    address <= body_padding_end(&body))
		return before->address;
	return address;
}

bool resolver_frames(struct resolver *resolver, uint64_t address, bool with_variables,
		     struct point *point, struct error *error)
{
	uint32_t routine = routine_at(&resolver->debug->functions, address);

	if (routine == NO_INDEX)
		return error_fail(error, ENOENT, "the address is in no function of the image");
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);
	const struct flow_node *node = node_holding(&body, address);
	struct request request = {
		.kind = POINT_ADDRESS,
		.has_arguments = !with_variables || !node,
		.detail = DETAIL_FULL,
	};
	struct building building = building_start(resolver, &request, point);
	struct spot spot = {.kind = SPOT_INSTRUCTION,
			    .at = {node ? node->address : address, LAST_VIEW}};

	for (spot.copy = body_copy_at(&body, spot.at.address); spot.copy;
	     spot.copy = spot.copy->whole->parent)
		building_add_spot(&building, &body, &spot);
	if (!point->sites.count)
		return error_fail(error, EINTR, "the work was cancelled");

	const struct row *row = body_row_at(&body, spot.at.address);
	struct site *innermost = point->sites.items;

	/* The debug info may begin after the no-ops, which are then on the function's first line.
	 */
	if (row ? !row->line : spot.at.address >= body_padding_end(&body))
		innermost->positions.items->line = 0;
	for (size_t i = 1; i < point->sites.count; i++)
		*innermost[i].positions.items = innermost->positions.items[i];
	return true;
}
