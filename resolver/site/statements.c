/*
 * GCC marks where each statement begins, and keeps those marks in order. Yet a mark is passed by
 * other lines' paths too where it lies before a label, where its statement is run on speculation,
 * and where equal code of several lines was merged and kept the marks of one.
 */
#include "resolver/flow/loops.h"
#include "resolver/site/flaws.h"
#include "resolver/site/leftovers.h"
#include "resolver/site/marks.h"
#include "resolver/site/outline.h"
#include "resolver/site/speculation.h"
#include "resolver/site/ways.h"

/* How many marks into a merged tail its start is still looked for. */
enum {
	LONGEST_TAIL = 32
};

/* Without GCC's marks, all that tells of a merge is a way in from below that is no loop. */
static bool is_entered_from_below(struct body *body, const struct spot *spot, struct statement last)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t node = flow_find(flow, last.row->at.address);

	return last.row->line > spot->line && node != NO_INDEX &&
	       !outline_find(copy_outline(body, spot->copy->whole), spot->line)->follows_label &&
	       !flow_reaches(flow, flow_find(flow, spot->at.address), node);
}

static bool are_in_rival_bodies(const struct outline_line *earlier,
				const struct outline_line *later)
{
	for (const struct outline_line *line = earlier + 1; line < later; line++) {
		if (line->depth < earlier->depth && outline_encloses(line, later))
			return true;
	}
	return false;
}

static bool may_precede(struct body *body, const struct spot *spot, struct statement last)
{
	struct copy *whole = spot->copy->whole;
	const struct outline *outline = copy_outline(body, whole);

	/* A part begins in the middle of its function. */
	if (!last.row ||
	    (last.copy->function != whole->function && (whole->is_part || !body->has_markers)))
		return true;
	if (last.copy->function != whole->function)
		return false;
	if (!body->has_markers)
		return !is_entered_from_below(body, spot, last);
	const struct outline_line *earlier = outline_find(outline, last.row->line);

	if (!earlier || earlier == outline->lines.items)
		return true;
	const struct outline_line *own = outline_find(outline, spot->line);
	enum succession succession = outline_succession(outline, earlier, own);

	/* From the body of one `if` straight into that of another: the two bodies were equal. */
	if (succession == SUCCEEDS_BY_GAP && are_in_rival_bodies(earlier, own))
		return false;
	return succession != CANNOT_SUCCEED;
}

static bool is_own(struct body *body, const struct spot *spot, const struct history *history)
{
	for (size_t i = 0; i < history->count; i++) {
		if (!may_precede(body, spot, history->last[i]))
			return !body->has_markers && history->count == 1;
	}
	return true;
}

/* Moves a spot back to the one statement before it, if that is in the same block of the source. */
static bool step_back(struct body *body, struct spot *spot, const struct history *history)
{
	const struct outline *outline = copy_outline(body, spot->copy->whole);
	const struct statement *last = &history->last[0];

	if (history->count != 1 || !last->row || last->copy->whole != spot->copy->whole ||
	    last->row->line > spot->line || !body->has_markers)
		return false;
	const struct outline_line *own = outline_find(outline, spot->line);
	const struct outline_line *earlier = outline_find(outline, last->row->line);

	/* Paths that part in a block meet again at the top level, but not amid statements without
	 * code. */
	bool is_run = last->row->at.address == spot->at.address && !outline_branches(outline, own);

	if ((earlier->is_top && !is_run) || earlier->depth <= 1 || earlier->depth > own->depth ||
	    (own->follows_label && own != earlier))
		return false;
	spot->at = last->row->at;
	spot->line = last->row->line;
	return true;
}

/* Finds the statement with which the merged code around a spot begins. False if there is none. */
static bool find_merged_start(struct body *body, struct spot *start)
{
	for (size_t i = 0; i < LONGEST_TAIL; i++) {
		uint32_t node = flow_find(body_flow(body), start->at.address);

		if (node == NO_INDEX)
			return false;
		struct history history = history_before(body, start, node, start->at.view);

		if (!is_own(body, start, &history))
			return true;
		if (!step_back(body, start, &history))
			return false;
	}
	return false;
}

/* Each way into the block is judged as a way to where the merged code begins. */
static void add_merged(struct body *body, struct spot spot, struct spot start, spot_vec *spots)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t node = flow_find(flow, spot.at.address);
	spot_vec ways = {0};

	add_own_ways(body, start, is_own, &ways);
	bool is_near = flow_block_of(flow, flow_find(flow, start.at.address)) ==
			       flow_block_of(flow, node) &&
		       !has_call_before(flow, node) && !is_before_label(body, spot.at);

	vec_each(way, &ways) {
		spot.stand_in = is_near ? way->stand_in : 0;
		spot.flaw = is_near ? way->flaw : FLAW_MERGED;
		spot.merged_lines = way->merged_lines;
		if (is_near || way == vec_last(&ways))
			vec_push(&body->arena, spots, spot);
	}
}

/* The first statement of a spot's copy that every way into its block passes; or NULL. */
static const struct mark *first_behind_label(struct body *body, const struct spot *spot,
					     uint32_t node)
{
	const struct flow_graph *flow = body_flow(body);
	const struct mark_list *marks = copy_marks(body, spot->copy->whole);
	uint64_t end = flow_node(flow, flow_block_of(flow, node)->last)->address;

	for (size_t i = marks_from(marks, spot->at.address);
	     i < marks->all.count && marks->all.items[i].at.address <= end; i++) {
		const struct mark *mark = &marks->all.items[i];

		if (mark->kind == MARK_STATEMENT && !is_before_label(body, mark->at))
			return mark;
	}
	return NULL;
}

/*
 * A jump that has lost a statement's mark has still run that statement, if C leaves no way round
 * it to what follows the label.
 */
static bool is_run_by_jumps_too(struct body *body, const struct spot *spot)
{
	const struct flow_graph *flow = body_flow(body);
	const struct outline *outline = copy_outline(body, spot->copy->whole);
	const struct outline_line *own = outline_find(outline, spot->line);
	uint32_t node = flow_find(flow, spot->at.address);
	const struct mark *next = first_behind_label(body, spot, node);

	if (!next || !flow_node(flow, node - 1)->falls_through ||
	    !outline_leads_through(own, outline_find(outline, next->line)))
		return false;
	vec_each(from, &flow_node(flow, node)->predecessors) {
		struct history history = history_before(body, spot, *from, LAST_VIEW);

		for (size_t i = 0; i < history.count && *from + 1 != node; i++) {
			const struct statement *last = &history.last[i];

			if (!last->row || last->copy->whole != spot->copy->whole)
				return false;
			const struct outline_line *earlier = outline_find(outline, last->row->line);

			if (earlier >= own || outline_encloses(earlier, own) ||
			    outline_succession(outline, earlier, own) == CANNOT_SUCCEED)
				return false;
		}
	}
	return true;
}

/* In conditional code the spot may get a stand-in instead. */
static bool is_speculative(struct body *body, struct spot *spot)
{
	if (is_in_predicated_branch(body, spot, &spot->stand_in))
		return !spot->stand_in;
	return precedes_its_guard(body, spot) || is_joined_test(body, spot) ||
	       is_selected_branch(body, spot) || is_emptied_branch(body, spot);
}

void judge_statement(struct body *body, struct spot spot, spot_vec *spots)
{
	struct spot start = spot;

	if (!body->unit || body->unit->is_unoptimised || copy_is_unoptimised(body_routine(body)) ||
	    flow_find(body_flow(body), spot.at.address) == NO_INDEX ||
	    outline_find(copy_outline(body, spot.copy->whole), spot.line)->depth <= 1) {
		judge_entry(body, spot, spots);
	} else if (body->has_markers && spot_is_leftover(body, &spot)) {
		spot.flaw = FLAW_DEAD;
		vec_push(&body->arena, spots, spot);
	} else if (find_merged_start(body, &start)) {
		add_merged(body, spot, start, spots);
	} else if (is_before_label(body, spot.at)) {
		if (is_run_by_jumps_too(body, &spot))
			vec_push(&body->arena, spots, spot);
		else
			add_before_label(body, spot, spots);
	} else if (body->has_markers && has_fallen_through(body, &spot)) {
		spot.flaw = FLAW_AT_LABEL;
		vec_push(&body->arena, spots, spot);
	} else {
		if (body->has_markers && is_speculative(body, &spot))
			spot.flaw = FLAW_SPECULATIVE;
		vec_push(&body->arena, spots, spot);
	}
}

/*
 * Placing a label is costly, and most entries need not wait for it. Where the instruction is the
 * copy's, a jump from outside the copy is one more way to call it.
 */
static bool is_entered_by_all(struct body *body, const struct spot *spot)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t node = flow_find(flow, spot->at.address);

	if (spot->kind != SPOT_ENTRY || node == NO_INDEX ||
	    !ranges_hold(&spot->copy->ranges, spot->at.address))
		return false;
	vec_each(from, &flow_node(flow, node)->predecessors) {
		if (*from + 1 != node &&
		    ranges_hold(&spot->copy->ranges, flow_node(flow, *from)->address))
			return false;
	}
	return true;
}

void judge_entry(struct body *body, struct spot spot, spot_vec *spots)
{
	body_rows(body);
	if (body->has_markers && !is_entered_by_all(body, &spot) && is_before_label(body, spot.at))
		add_before_label(body, spot, spots);
	else
		vec_push(&body->arena, spots, spot);
}
