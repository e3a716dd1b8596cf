/*
 * A line whose statement left no marker is known only by its instructions, and the compiler moves
 * those freely: it often loads the constant of `return -EINVAL` before the test that guards it.
 */
#include "resolver/site/marks.h"

/* Whether a statement begins at an address whose line lies on one side of `line`. */
static bool has_statement(const struct mark_list *marks, uint64_t address, uint32_t line, int side)
{
	for (size_t i = marks_from(marks, address);
	     i < marks->all.count && marks->all.items[i].at.address == address; i++) {
		const struct mark *mark = &marks->all.items[i];

		if (mark->kind == MARK_STATEMENT && COMPARE(mark->line, line) == side)
			return true;
	}
	return false;
}

static bool leads_only_to_next(const struct flow_node *node)
{
	return node->falls_through && node->successors.count == 1 &&
	       !node->instruction.is_conditional && node[1].predecessors.count == 1;
}

static bool is_raised(struct body *body, const struct mark *mark, const struct flow_node *start)
{
	const struct mark_list *marks = mark->copy->whole->marks;
	const struct flow_node *node = start;

	for (; leads_only_to_next(node); node++) {
		if (has_statement(marks, node[1].address, mark->line, -1))
			return true;
	}
	if (node->is_delay_slot && node == start)
		return node[-1].instruction.is_conditional;
	node -= node->is_delay_slot;
	const struct row *test = body_row_at(body, node->address);

	/* A comparison writes no register, and belongs to the test that follows it. */
	return node->instruction.is_conditional && node->instruction.flow != FLOW_CALL &&
	       start->instruction.writes && !start->instruction.is_predicated && test &&
	       (test->file != mark->copy->file || test->line < mark->line);
}

static bool is_sunk(const struct flow_graph *flow, const struct mark *mark,
		    const struct flow_node *node)
{
	for (; !has_statement(mark->copy->whole->marks, node->address, mark->line, 1); node--) {
		if (node == flow->nodes.items || !leads_only_to_next(node - 1))
			return false;
	}
	return true;
}

bool is_displaced(struct body *body, const struct mark *mark)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t index = flow_find(flow, mark->at.address);

	return mark->kind == MARK_INSTRUCTION && index != NO_INDEX &&
	       (is_raised(body, mark, &flow->nodes.items[index]) ||
		is_sunk(flow, mark, &flow->nodes.items[index]));
}
