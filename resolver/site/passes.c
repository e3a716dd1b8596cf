/*
 * The sites of a line. A line has many rows: one for each statement in it or in its macros, and
 * more where the compiler duplicated it. We keep those where a pass over the line begins, so that
 * each pass gives one event.
 *
 * Control is outside the line at the routine's entry. Each of the line's marks takes it inside, and
 * another line's statement takes it out again. A pass begins at a mark that control can meet from
 * outside. We search backwards from the mark for that, since the answer is nearly always close by.
 */
#include "resolver/flow/loops.h"
#include "resolver/flow/walk.h"
#include "resolver/site/flaws.h"
#include "resolver/site/labels.h"
#include "resolver/site/marks.h"

enum side {
	OUTSIDE,
	INSIDE,
	UNCHANGED
};

/* The marks at an address lie before its label, where only control that falls in meets them, or
 * not. */
enum part {
	BEFORE_LABEL,
	FROM_LABEL
};

struct own_mark {
	const struct mark *mark;
	uint32_t node; /* NO_INDEX if control never meets it */
	enum part part;
	bool begins_pass;
};

struct search {
	struct body *body;
	const struct flow_graph *flow;
	const struct mark_list *marks;
	uint32_t line;
	uint32_t kinds; /* a bit for each kind of mark that counts as the line's */
	/* True markers also say when the line is left; else it is left only by looping. */
	bool ends_at_other_lines;
	bool skips_displaced;
	VEC(struct own_mark) own; /* in order of address */
	uint32_t least_rank;	  /* of their nodes */
	enum side unseen_side;	  /* where control is that comes by a way which we cannot follow */
};

/* A part begins with a row for the function's brace, which has been passed already. */
static bool opens_part(const struct mark *mark)
{
	return mark->copy->is_part && !moment_compare(mark->at, mark->copy->entry);
}

static bool is_lines(const struct search *search, const struct mark *mark)
{
	return mark->line == search->line && !opens_part(mark) &&
	       (search->kinds >> mark->kind & 1) &&
	       !(search->skips_displaced && mark_is_displaced(search->body, mark));
}

static bool take_marks(struct search *search, struct mark_selection marks)
{
	vec_each(mark, &marks) {
		if (is_lines(search, *mark))
			vec_push(NULL, &search->own, {.mark = *mark});
	}
	return search->own.count;
}

/* Statements if the line has any; else what there is. */
static bool choose_marks(struct search *search, struct mark_selection marks)
{
	bool has_markers = search->body->has_markers;

	search->kinds = 1U << MARK_STATEMENT | (has_markers ? 0 : 1U << MARK_CALL);
	search->ends_at_other_lines = has_markers;
	if (take_marks(search, marks))
		return true;
	search->kinds = 1U << MARK_CALL;
	if (take_marks(search, marks))
		return true;
	search->kinds = 1U << MARK_INSTRUCTION;
	search->ends_at_other_lines = false;
	search->skips_displaced = true;
	if (take_marks(search, marks))
		return true;
	search->skips_displaced = false;
	return take_marks(search, marks);
}

/* Amid a function's statements, a row for its name is where a part was split off and put back. */
static bool is_stray_entry(const struct mark *mark)
{
	return opens_part(mark) || (!mark->copy->whole->parent && mark->line == mark->copy->line);
}

static enum part part_of(const struct search *search, const struct mark *mark, uint32_t node)
{
	return mark->kind != MARK_INSTRUCTION && mark->at.view < label_view(search->body, node)
		       ? BEFORE_LABEL
		       : FROM_LABEL;
}

static bool is_fallen_into_label(const struct flow_graph *flow, uint32_t index)
{
	const struct flow_node *node = flow_node(flow, index);

	return index && node[-1].is_reached && node[-1].falls_through &&
	       node->predecessors.count > 1;
}

/* Where the marks in one part of a node leave control: those before `end`, or with NULL, all. */
static enum side side_after(const struct search *search, uint32_t node, enum part part,
			    const struct mark *end)
{
	const struct mark *marks = search->marks->all.items;
	uint64_t address = flow_node(search->flow, node)->address;

	for (size_t i = end ? (size_t)(end - marks) : marks_from(search->marks, address + 1);
	     i-- && marks[i].at.address == address;) {
		bool is_own = is_lines(search, &marks[i]);
		bool ends_pass = marks[i].kind == MARK_STATEMENT && search->ends_at_other_lines &&
				 !is_stray_entry(&marks[i]);

		if ((is_own || ends_pass) && part_of(search, &marks[i], node) == part)
			return is_own ? INSIDE : OUTSIDE;
	}
	return UNCHANGED;
}

/* True if control is known to leave a node on that side. Else the walk is to look at it. */
static bool comes_from(const struct search *search, enum side side, uint32_t node,
		       struct walk *walk)
{
	walk_add(walk, node);
	/* Some way to such a node meets none of the line's marks. */
	return side == OUTSIDE && flow_node(search->flow, node)->rank < search->least_rank;
}

/* The same for where control comes to a node's label. */
static bool arrives_on(const struct search *search, enum side side, uint32_t index,
		       struct walk *walk)
{
	const struct flow_node *node = flow_node(search->flow, index);

	if ((index == search->flow->entry && side == OUTSIDE) ||
	    (node->starts_unseen && side == search->unseen_side))
		return true;
	vec_each(from, &node->predecessors) {
		enum side after = *from + 1 == index && is_fallen_into_label(search->flow, index)
					  ? side_after(search, index, BEFORE_LABEL, NULL)
					  : UNCHANGED;

		if (after == UNCHANGED ? comes_from(search, side, *from, walk) : after == side)
			return true;
	}
	return false;
}

static bool is_met_from(const struct search *search, const struct own_mark *own, enum side side)
{
	if (own->node == NO_INDEX)
		return false;
	enum side after = side_after(search, own->node, own->part, own->mark);
	AUTO_WALK struct walk walk = walk_start(search->flow);

	if (after != UNCHANGED)
		return after == side;
	if (own->part == BEFORE_LABEL ? comes_from(search, side, own->node - 1, &walk)
				      : arrives_on(search, side, own->node, &walk))
		return true;
	for (uint32_t node; walk_next(&walk, &node);) {
		after = side_after(search, node, FROM_LABEL, NULL);
		if (after == UNCHANGED ? arrives_on(search, side, node, &walk) : after == side)
			return true;
	}
	return false;
}

static void locate_marks(struct search *search)
{
	const struct flow_graph *flow = search->flow;
	bool is_met_from_entry = false;

	search->least_rank = NO_INDEX;
	vec_each(own, &search->own) {
		uint32_t node = flow_find(flow, own->mark->at.address);

		own->node = NO_INDEX;
		if (node == NO_INDEX || !flow_node(flow, node)->is_reached)
			continue;
		own->part = part_of(search, own->mark, node);
		if (own->part == BEFORE_LABEL && !is_fallen_into_label(flow, node))
			continue;
		own->node = node;
		search->least_rank = MIN(search->least_rank, flow_node(flow, node)->rank);
		is_met_from_entry |= flow_node(flow, node - (own->part == BEFORE_LABEL))->rank <
				     flow->entry_reach;
	}
	/*
	 * What we cannot see a way to is a switch's case if there is a computed jump. Else it is
	 * a fixup or an `asm goto` label, and more likely the rest of a statement than its start.
	 */
	search->unseen_side = flow->has_computed_jump || !is_met_from_entry ? OUTSIDE : INSIDE;
}

static bool has_beginning_at(const struct search *search, uint64_t address)
{
	const struct own_mark *own = search->own.items;

	for (size_t i = partition_point(own, search->own.count, it, it->mark->at.address < address);
	     i < search->own.count && own[i].mark->at.address == address; i++) {
		if (own[i].begins_pass)
			return true;
	}
	return false;
}

/* Whether control can come round to a mark again without meeting a site. */
static bool loops_unseen(const struct search *search, const struct mark *mark)
{
	const struct flow_graph *flow = search->flow;
	AUTO_WALK struct walk walk = walk_start(flow);
	uint32_t start = flow_find(flow, mark->at.address);

	if (start == NO_INDEX || has_beginning_at(search, mark->at.address))
		return false;
	walk_add_predecessors(&walk, start);
	for (uint32_t node; walk_next(&walk, &node);) {
		if (node == start)
			return true;
		if (flow_shares_loop(flow, node, start) &&
		    !has_beginning_at(search, flow_node(flow, node)->address))
			walk_add_predecessors(&walk, node);
	}
	return false;
}

/* Returns how many there are. */
static size_t find_beginnings(struct search *search)
{
	size_t count = 0;

	locate_marks(search);
	vec_each(own, &search->own)
		own->begins_pass = is_met_from(search, own, OUTSIDE);
	vec_each(own, &search->own) {
		own->begins_pass |= !search->ends_at_other_lines && loops_unseen(search, own->mark);
		count += own->begins_pass;
	}
	return count;
}

static struct spot spot_at_mark(struct body *body, const struct mark *mark)
{
	return (struct spot){
		.kind = SPOT_LINE,
		.at = after_prologue(body, mark->at),
		.copy = mark->copy,
		.line = mark->line,
		.column = mark->column,
		.flaw = mark_is_displaced(body, mark) ? FLAW_DISPLACED : FLAW_NONE,
		.is_unsure = mark->is_unsure,
		.is_unmarked = mark->kind == MARK_INSTRUCTION,
	};
}

void line_spots(struct body *body, struct copy *whole, uint32_t line, spot_vec *spots)
{
	if (line == copy_locate(body, whole)->line) {
		entry_spots(body, whole, spots);
		return;
	}
	struct search search = {.body = body, .marks = copy_marks(body, whole), .line = line};

	if (!choose_marks(&search, marks_of_lines(body, whole, line, line)))
		return;
	search.flow = body_flow(body);
	size_t beginnings = find_beginnings(&search);

	if (!beginnings) {
		vec_push(&body->arena, spots, spot_at_mark(body, search.own.items->mark));
		vec_last(spots)->flaw = FLAW_DEAD;
	}
	vec_each(own, &search.own) {
		if (!own->begins_pass)
			continue;
		struct spot spot = spot_at_mark(body, own->mark);

		spot.may_repeat = search.ends_at_other_lines && beginnings > 1 &&
				  is_met_from(&search, own, INSIDE);
		(own->mark->kind == MARK_STATEMENT ? judge_statement : judge_fragment)(body, spot,
										       spots);
	}
	free(search.own.items);
}

u32_vec lines_with_spots(struct body *body, struct copy *whole)
{
	spot_vec entries = {0};
	u32_vec lines = {0};

	if (!copy_has_lines(body, whole))
		return lines;
	entry_spots(body, whole, &entries);
	if (entries.count)
		vec_push(&body->arena, &lines, whole->line);
	vec_each(mark, &copy_marks(body, whole)->all) {
		if (mark->line != whole->line && !opens_part(mark))
			vec_push(&body->arena, &lines, mark->line);
	}
	vec_sort_unique(&lines, compare_u32);
	return lines;
}
