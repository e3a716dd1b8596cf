#include "resolver/site/leftovers.h"

#include "resolver/flow/walk.h"
#include "resolver/site/labels.h"
#include "resolver/site/marks.h"
#include "resolver/site/outline.h"
#include "resolver/site/ways.h"

static bool is_own_bug(struct body *body, const struct spot *spot, uint32_t index)
{
	const struct flow_node *node = flow_node(body_flow(body), index);

	if (node->instruction.flow != FLOW_TRAP || node->successors.count)
		return false;
	const struct row *row = body_row_at(body, node->address);

	return row && row->line == spot->line && row_owner(body, row).copy == spot->copy;
}

/* Whether a statement of another line begins at a node, after a view. */
static bool leaves_line(struct body *body, const struct spot *spot, struct moment after)
{
	const struct mark_list *marks = copy_marks(body, spot->copy->whole);

	for (size_t i = marks_from(marks, after.address);
	     i < marks->all.count && marks->all.items[i].at.address == after.address; i++) {
		const struct mark *mark = &marks->all.items[i];

		if (mark->kind == MARK_STATEMENT && mark->line != spot->line &&
		    mark->at.view >= after.view && !is_before_label(body, mark->at))
			return true;
	}
	return false;
}

/*
 * The macro goes on behind its trap, and GCC leaves those marks wherever the dead code was joined
 * to other code. A true start of the line leads to the trap.
 */
static bool is_behind_bug(struct body *body, const struct spot *spot)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t start = flow_find(flow, spot->at.address);
	struct mark_selection marks =
		marks_of_lines(body, spot->copy->whole, spot->line, spot->line);
	bool has_bug = false;

	vec_each(mark, &marks) {
		uint32_t node = flow_find(flow, (*mark)->at.address);

		has_bug |= node != NO_INDEX && is_own_bug(body, spot, node);
	}
	if (!has_bug)
		return false;
	AUTO_WALK struct walk walk = walk_start(flow);

	walk_add(&walk, start);
	for (uint32_t node; walk_next(&walk, &node);) {
		struct moment at = {flow_node(flow, node)->address,
				    node == start ? spot->at.view : 0};

		if (is_own_bug(body, spot, node))
			return false;
		if (!leaves_line(body, spot, at))
			walk_add_successors(&walk, node);
	}
	return true;
}

/* Whether the statement is over before any instruction: a later one, or its caller's, begins. */
static bool is_followed_by_other_line(struct body *body, const struct spot *spot)
{
	for (size_t i = body_row_from(body, spot->at);
	     i < body->rows.count && body->rows.items[i].at.address == spot->at.address; i++) {
		struct statement next = statement_of(body, &body->rows.items[i]);

		if (next.row && line_within(spot->copy->whole, next.copy, next.row) != spot->line)
			return true;
	}
	return false;
}

/*
 * A macro has many marks, and its last ones may be left where its code joins a path that passed it
 * by. They have no instruction, and one way in has just been in the same line.
 */
static bool is_left_at_join(struct body *body, const struct spot *spot)
{
	const struct flow_graph *flow = body_flow(body);
	const struct outline *outline = copy_outline(body, spot->copy->whole);
	const struct outline_line *own = outline_find(outline, spot->line);
	uint32_t node = flow_find(flow, spot->at.address);
	struct history_search search = {body, spot->copy->whole, label_view};
	struct history history = {.count = 0};

	if (flow_node(flow, node)->predecessors.count < 2 || outline_branches(outline, own) ||
	    !is_followed_by_other_line(body, spot))
		return false;
	vec_each(from, &flow_node(flow, node)->predecessors)
		history_add(&history, &search, *from, LAST_VIEW);
	for (size_t i = 0; i < history.count; i++) {
		const struct statement *last = &history.last[i];

		if (last->row && last->copy == spot->copy && last->row->line == spot->line &&
		    last->row->at.address != spot->at.address)
			return true;
	}
	return false;
}

/* Where that join has been copied, the mark comes straight after the test, without the action. */
static bool lacks_its_action(struct body *body, const struct spot *spot)
{
	const struct flow_graph *flow = body_flow(body);
	const struct outline *outline = copy_outline(body, spot->copy->whole);
	const struct outline_line *own = outline_find(outline, spot->line);
	const struct outline_line *head = own->head;
	uint32_t node = flow_find(flow, spot->at.address);
	const struct flow_block *block = flow_block_of(flow, node);

	if (!own->acts || !head || !head->is_if || node != block->first ||
	    !is_followed_by_other_line(body, spot) ||
	    (own < vec_last(&outline->lines) && outline_encloses(head, own + 1)))
		return false;
	for (; node <= block->last; node++) {
		if (outline_find(outline, instruction_line(body, spot->copy->whole,
							   flow_node(flow, node)->address)) == own)
			return false;
	}
	return true;
}

bool spot_is_leftover(struct body *body, const struct spot *spot)
{
	return is_behind_bug(body, spot) || is_left_at_join(body, spot) ||
	       lacks_its_action(body, spot);
}

/* It has no code, and the lines of the next case's labels follow it. */
bool has_fallen_through(struct body *body, const struct spot *spot)
{
	const struct outline *outline = copy_outline(body, spot->copy->whole);
	const struct outline_line *own = outline_find(outline, spot->line);
	const struct outline_line *head = own->head;

	if (!head || head->is_if || own->line <= head->line + 2 ||
	    own == vec_last(&outline->lines) || own->declares || own->acts ||
	    own->depth != head->depth + outline->top_depth - 1 || own[1].depth != own->depth ||
	    own[1].line == own->line + 1 || !is_followed_by_other_line(body, spot))
		return false;
	struct history history = history_before(
		body, spot, flow_find(body_flow(body), spot->at.address), spot->at.view);

	for (size_t i = 0; i < history.count; i++) {
		const struct statement *last = &history.last[i];

		if (last->row && last->copy->whole == spot->copy->whole &&
		    last->row->line == head->line)
			return true;
	}
	return false;
}
