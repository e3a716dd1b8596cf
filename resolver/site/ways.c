#include "resolver/site/ways.h"

#include "resolver/site/labels.h"

struct history history_before(struct body *body, const struct spot *spot, uint32_t node,
			      uint32_t view)
{
	struct history_search search = {body, spot->copy->whole, label_view};
	struct history history = {.count = 0};

	history_add(&history, &search, node, view);
	return history;
}

/*
 * Whether a probe on one node fires just when control goes from it to another. A call is no use:
 * the event would come before all that the callee does.
 */
static bool can_stand_in(const struct flow_graph *flow, uint32_t from, uint32_t to)
{
	const struct flow_node *node = flow_node(flow, from);
	const struct instruction *instruction = &node->instruction;

	if (!node->is_decoded || node->is_delay_slot || instruction->flow == FLOW_CALL ||
	    instruction->flow == FLOW_TRAP)
		return false;
	if (instruction->is_predicated)
		return instruction->flow == FLOW_JUMP && instruction->has_target && to != from + 1;
	return !flow_branches(node);
}

bool has_call_before(const struct flow_graph *flow, uint32_t node)
{
	for (uint32_t i = flow_block_of(flow, node)->first; i < node; i++) {
		if (flow_node(flow, i)->instruction.flow == FLOW_CALL)
			return true;
	}
	return false;
}

static void note_lines(struct body *body, struct spot *spot, const struct history *history)
{
	for (size_t i = 0; i < history->count; i++) {
		const struct statement *last = &history->last[i];

		if (last->row && last->copy->function == spot->copy->function)
			vec_push(&body->arena, &spot->merged_lines, last->row->line);
	}
	vec_sort_unique(&spot->merged_lines, compare_u32);
}

void add_own_ways(struct body *body, struct spot spot, history_test *is_own, spot_vec *spots)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t node = flow_find(flow, spot.at.address);
	uint32_t head = flow_block_of(flow, node)->first;
	struct history whole = history_before(body, &spot, node, spot.at.view);
	bool is_near = body->has_markers && !has_call_before(flow, node) &&
		       !is_before_label(body, spot.at);
	size_t first = spots->count;
	bool is_complete = true;

	for (uint32_t i = 0; is_near && i < flow_node(flow, head)->predecessors.count; i++) {
		uint32_t from = flow_node(flow, head)->predecessors.items[i];
		struct history history = history_before(body, &spot, from, LAST_VIEW);
		struct spot own = spot;

		if (!is_own(body, &spot, &history))
			continue;
		own.stand_in = flow_node(flow, from)->address;
		if (can_stand_in(flow, from, head))
			vec_push(&body->arena, spots, own);
		else
			is_complete = false;
	}
	if (is_complete && spots->count > first)
		return;
	spot.flaw = FLAW_MERGED;
	note_lines(body, &spot, &whole);
	vec_push(&body->arena, spots, spot);
}

bool is_before_label(struct body *body, struct moment at)
{
	uint32_t node = body->has_markers ? flow_find(body_flow(body), at.address) : NO_INDEX;

	return node != NO_INDEX && at.view < label_view(body, node);
}

void add_before_label(struct body *body, struct spot spot, spot_vec *spots)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t node = flow_find(flow, spot.at.address);

	if (!flow_node(flow, node - 1)->falls_through)
		spot.flaw = FLAW_DEAD;
	else if (can_stand_in(flow, node - 1, node))
		spot.stand_in = flow_node(flow, node - 1)->address;
	else
		spot.flaw = FLAW_AT_LABEL;
	vec_push(&body->arena, spots, spot);
}
