/*
 * A statement that only picks a value or a way on, such as `return -EINVAL` or `goto out`, often
 * leaves no mark. Its line is then known only by its instructions, and the compiler moves and
 * merges those freely. So such an instruction must prove itself: every path to it has to come from
 * the statement above the line, through a branch, and that statement has to be over. Or else the
 * line continues a statement, whose call the instruction prepares.
 */
#include "resolver/flow/walk.h"
#include "resolver/site/flaws.h"
#include "resolver/site/marks.h"
#include "resolver/site/outline.h"
#include "resolver/site/speculation.h"
#include "resolver/site/ways.h"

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

static bool is_raised(struct body *body, const struct mark *mark, uint32_t index)
{
	const struct flow_graph *flow = body_flow(body);
	const struct flow_node *start = flow_node(flow, index);
	const struct flow_node *last = flow_node(flow, flow_block_of(flow, index)->last);

	for (const struct flow_node *node = start; node < last; node++) {
		if (has_statement(mark->copy->whole->marks, node[1].address, mark->line, -1))
			return true;
	}
	if (last->is_delay_slot && last == start)
		return last[-1].instruction.is_conditional;
	last -= last->is_delay_slot;
	const struct row *test = body_row_at(body, last->address);

	/* A comparison writes no register, and belongs to the test that follows it. */
	return last->instruction.is_conditional && last->instruction.flow != FLOW_CALL &&
	       start->instruction.writes && !start->instruction.is_predicated && test &&
	       (test->file != mark->copy->file || test->line < mark->line);
}

static bool is_sunk(struct body *body, const struct mark *mark, uint32_t index)
{
	const struct flow_graph *flow = body_flow(body);
	const struct mark_list *marks = mark->copy->whole->marks;
	uint64_t first = flow_node(flow, flow_block_of(flow, index)->first)->address;

	for (size_t i = marks_from(marks, first);
	     i < marks->all.count && marks->all.items[i].at.address <= mark->at.address; i++) {
		const struct mark *other = &marks->all.items[i];

		if (other->kind == MARK_STATEMENT && other->line > mark->line &&
		    !is_before_label(body, other->at))
			return true;
	}
	return false;
}

static bool is_closing_brace(struct body *body, struct copy *whole, uint32_t line, uint32_t column)
{
	return line == copy_marks(body, whole)->last_line &&
	       column < copy_outline(body, whole)->top_depth;
}

static bool is_tail_call(struct body *body, const struct mark *brace, uint32_t index)
{
	const struct flow_node *node = flow_node(body_flow(body), index);
	uint32_t line = instruction_line(body, brace->copy->whole, node->address);

	return node->instruction.flow == FLOW_JUMP && !node->successors.count && line &&
	       line != brace->line;
}

/*
 * The brace's position is also given to the saving of registers in the middle of a function, and to
 * their restoring before a tail call.
 */
static bool is_early_brace(struct body *body, const struct mark *mark, uint32_t node)
{
	struct copy *whole = mark->copy->whole;

	if (!body->has_markers || !is_closing_brace(body, whole, mark->line, mark->column))
		return false;
	AUTO_WALK struct walk walk = walk_start(body_flow(body));

	for (walk_add_successors(&walk, node); walk_next(&walk, &node);) {
		uint64_t address = flow_node(walk.flow, node)->address;

		if (has_statement(whole->marks, address, mark->line, -1) ||
		    is_tail_call(body, mark, node))
			return true;
		if (ranges_hold(&mark->copy->ranges, address))
			walk_add_successors(&walk, node);
	}
	return false;
}

bool mark_is_displaced(struct body *body, const struct mark *mark)
{
	uint32_t index = flow_find(body_flow(body), mark->at.address);

	return mark->kind == MARK_INSTRUCTION && index != NO_INDEX &&
	       (is_raised(body, mark, index) || is_sunk(body, mark, index) ||
		is_early_brace(body, mark, index));
}

static const struct outline_line *statement_above(struct body *body, const struct spot *spot)
{
	return outline_find(copy_outline(body, spot->copy->whole), spot->line);
}

static bool is_own(struct body *body, const struct spot *spot, const struct history *history)
{
	const struct outline_line *above = statement_above(body, spot);

	for (size_t i = 0; i < history->count; i++) {
		const struct statement *last = &history->last[i];

		if (!last->row || last->copy->whole != spot->copy->whole ||
		    last->row->line != above->line)
			return false;
	}
	return history->count;
}

enum approach {
	APPROACH_STRAIGHT, /* some path from the statement above has no branch */
	APPROACH_GUARDED,  /* each has one of that statement's */
	APPROACH_FOREIGN,  /* one has a branch of a later line, whose mark is lost */
};

static enum approach find_approach(struct body *body, const struct spot *spot, uint32_t node)
{
	const struct flow_graph *flow = body_flow(body);
	const struct mark_list *marks = copy_marks(body, spot->copy->whole);
	uint32_t above = statement_above(body, spot)->line;
	enum approach approach = APPROACH_GUARDED;
	AUTO_WALK struct walk walk = walk_start(flow);

	if (flow_node(flow, node)->instruction.is_predicated)
		return APPROACH_GUARDED;
	for (walk_add(&walk, node); walk_next(&walk, &node);) {
		struct moment start = {flow_node(flow, node)->address, LAST_VIEW};

		for (size_t i = marks_from(marks, start.address);
		     i < marks->all.count && marks->all.items[i].at.address == start.address; i++) {
			const struct mark *mark = &marks->all.items[i];

			if (mark->kind == MARK_STATEMENT && mark->line == above &&
			    !is_before_label(body, mark->at))
				return APPROACH_STRAIGHT;
		}
		vec_each(from, &flow_node(flow, node)->predecessors) {
			const struct flow_node *before = flow_node(flow, *from);

			if (!flow_branches(before))
				walk_add(&walk, *from);
			else if (instruction_line(body, spot->copy->whole, before->address) >
				 spot->line)
				approach = APPROACH_FOREIGN;
		}
	}
	return approach;
}

/* Whether the statement above goes on to a call after the spot, before anything else happens. */
static bool leads_to_call(struct body *body, const struct spot *spot, uint32_t node)
{
	const struct flow_graph *flow = body_flow(body);
	const struct outline *outline = copy_outline(body, spot->copy->whole);

	for (uint32_t last = flow_block_of(flow, node)->last; node <= last; node++) {
		const struct flow_node *at = flow_node(flow, node);

		if (at->instruction.flow == FLOW_CALL)
			return outline_find(outline, instruction_line(body, spot->copy->whole,
								      at->address)) ==
			       statement_above(body, spot);
	}
	return false;
}

/* Whether a test of an earlier line is still to come in the block, and so decides on this one. */
static bool precedes_test(struct body *body, const struct spot *spot, uint32_t node)
{
	const struct flow_graph *flow = body_flow(body);
	const struct mark_list *marks = copy_marks(body, spot->copy->whole);
	const struct flow_node *last = flow_node(flow, flow_block_of(flow, node)->last);

	if (!flow_branches(last) || flow_node(flow, node)->instruction.is_predicated)
		return false;
	for (size_t i = marks_from(marks, spot->at.address + 1);
	     i < marks->all.count && marks->all.items[i].at.address <= last->address; i++) {
		if (marks->all.items[i].kind == MARK_STATEMENT)
			return false;
	}
	return instruction_line(body, spot->copy->whole, last->address) < spot->line;
}

/* Whether the last part of the test above has no branch, so that the block serves both outcomes. */
static bool is_selected(struct body *body, const struct spot *spot, uint32_t node)
{
	const struct flow_graph *flow = body_flow(body);
	const struct flow_block *block = flow_block_of(flow, node);

	for (uint32_t i = block->first; i <= block->last; i++) {
		const struct flow_node *at = flow_node(flow, i);

		if (at->instruction.is_select &&
		    outline_find(copy_outline(body, spot->copy->whole),
				 instruction_line(body, spot->copy->whole, at->address)) ==
			    statement_above(body, spot))
			return true;
	}
	return false;
}

/* An inlined copy's entry is a mark like a statement's, and so is not moved. */
static bool is_marked_entry(struct body *body, const struct spot *spot)
{
	size_t index = body_row_from(body, spot->at);

	if (spot->is_unmarked || index == body->rows.count)
		return false;
	const struct row *row = &body->rows.items[index];
	struct statement statement = statement_of(body, row);

	return statement.row && !moment_compare(row->at, spot->at) &&
	       statement.copy != spot->copy && row->line == statement.copy->line;
}

static bool is_proven(struct body *body, const struct spot *spot, uint32_t node,
		      const struct history *history)
{
	if (is_marked_entry(body, spot))
		return true;
	enum approach approach = find_approach(body, spot, node);

	if (approach != APPROACH_FOREIGN && leads_to_call(body, spot, node))
		return true;
	for (size_t i = 0; i < history->count; i++) {
		if (follows_bare_test(body, spot->copy->whole, history->last[i].row))
			return false;
	}
	return approach == APPROACH_GUARDED && !precedes_test(body, spot, node) &&
	       !is_selected(body, spot, node);
}

void judge_fragment(struct body *body, struct spot spot, spot_vec *spots)
{
	uint32_t node = flow_find(body_flow(body), spot.at.address);

	/* Every `return` leads to the closing brace. */
	if (spot.flaw || node == NO_INDEX || !body->has_markers ||
	    (spot.is_unmarked &&
	     is_closing_brace(body, spot.copy->whole, spot.line, spot.column))) {
		vec_push(&body->arena, spots, spot);
		return;
	}
	struct history history = history_before(body, &spot, node, spot.at.view);

	if (!is_own(body, &spot, &history)) {
		size_t first = spots->count;

		add_own_ways(body, spot, is_own, spots);
		for (struct spot *way = spots->items + first; way <= vec_last(spots); way++) {
			uint32_t from = flow_find(body_flow(body), way->stand_in);

			if (!way->flaw && (find_approach(body, way, from) != APPROACH_GUARDED ||
					   precedes_test(body, way, node)))
				way->flaw = FLAW_UNPROVEN;
		}
	} else if (!spot.is_unmarked && is_before_label(body, spot.at)) {
		add_before_label(body, spot, spots);
	} else {
		if (!is_proven(body, &spot, node, &history))
			spot.flaw = FLAW_UNPROVEN;
		vec_push(&body->arena, spots, spot);
	}
}
