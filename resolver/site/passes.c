/*
 * The sites of a line. A line has many rows: one for each statement in it or in its macros, and
 * more where the compiler duplicated it. We follow the flow of control and keep those where a
 * pass over the line begins, so that each pass gives one event.
 */
#include "resolver/flow/walk.h"
#include "resolver/site/flaws.h"
#include "resolver/site/labels.h"
#include "resolver/site/marks.h"

enum {
	OUTSIDE,
	INSIDE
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
	uint8_t *met; /* for each mark, a bit for each side that control has met it from */
};

/* A part begins with a row for the function's brace, which has been passed already. */
static bool opens_part(const struct mark *mark)
{
	return mark->copy->is_part && !moment_compare(mark->at, mark->copy->entry);
}

static bool is_lines(const struct search *search, const struct mark *mark)
{
	return !opens_part(mark) && mark->line == search->line &&
	       (search->kinds >> mark->kind & 1) &&
	       !(search->skips_displaced && mark_is_displaced(search->body, mark));
}

static bool has_marks(const struct search *search)
{
	vec_each(mark, &search->marks->all) {
		if (is_lines(search, mark))
			return true;
	}
	return false;
}

/* Statements if the line has any; else what there is. */
static bool choose_kinds(struct search *search)
{
	bool has_markers = search->body->has_markers;

	search->kinds = 1U << MARK_STATEMENT | (has_markers ? 0 : 1U << MARK_CALL);
	search->ends_at_other_lines = has_markers;
	if (has_marks(search))
		return true;
	search->kinds = 1U << MARK_CALL;
	if (has_marks(search))
		return true;
	search->kinds = 1U << MARK_INSTRUCTION;
	search->ends_at_other_lines = false;
	search->skips_displaced = true;
	if (has_marks(search))
		return true;
	search->skips_displaced = false;
	return has_marks(search);
}

/* Amid a function's statements, a row for its name is where a part was split off and put back. */
static bool is_stray_entry(const struct mark *mark)
{
	return opens_part(mark) || (!mark->copy->whole->parent && mark->line == mark->copy->line);
}

enum part {
	BEFORE_LABEL,
	FROM_LABEL
};

static size_t pass_marks(struct search *search, uint32_t node, enum part part, size_t side)
{
	const struct mark_list *marks = search->marks;
	uint64_t address = search->flow->nodes.items[node].address;

	for (size_t i = marks_from(marks, address);
	     i < marks->all.count && marks->all.items[i].at.address == address; i++) {
		const struct mark *mark = &marks->all.items[i];
		bool is_own = is_lines(search, mark);
		bool ends_pass = side == INSIDE && mark->kind == MARK_STATEMENT &&
				 search->ends_at_other_lines && !is_stray_entry(mark);

		if (!is_own && !ends_pass)
			continue;
		bool is_early = mark->kind != MARK_INSTRUCTION &&
				mark->at.view < label_view(search->body, node);

		if (is_early != (part == BEFORE_LABEL))
			continue;
		if (is_own)
			search->met[i] |= (uint8_t)(1U << side);
		side = is_own ? INSIDE : OUTSIDE;
	}
	return side;
}

static void spread(struct search *search, struct walk walks[2], uint32_t start, size_t side)
{
	uint32_t index;

	walk_add(&walks[side], start);
	for (;;) {
		side = walks[OUTSIDE].pending.count ? OUTSIDE : INSIDE;
		if (!walk_next(&walks[side], &index))
			return;
		const struct flow_node *node = flow_node(search->flow, index);

		side = pass_marks(search, index, FROM_LABEL, side);
		vec_each(next, &node->successors) {
			bool meets_label = *next == index + 1 && node->falls_through &&
					   node[1].predecessors.count > 1;

			walk_add(&walks[meets_label ? pass_marks(search, *next, BEFORE_LABEL, side)
						    : side],
				 *next);
		}
	}
}

static bool begins_pass(const struct search *search, size_t mark)
{
	return search->met[mark] >> OUTSIDE & 1;
}

static size_t count_beginnings(const struct search *search)
{
	size_t count = 0;

	for (size_t i = 0; i < search->marks->all.count; i++)
		count += begins_pass(search, i);
	return count;
}

static void follow_control(struct search *search)
{
	const struct flow_graph *flow = search->flow;
	struct walk walks[2] = {walk_start(flow), walk_start(flow)};

	spread(search, walks, flow->entry, OUTSIDE);
	/*
	 * What we cannot see a way to is a switch's case if there is a computed jump. Else it is
	 * a fixup or an `asm goto` label, and more likely the rest of a statement than its start.
	 */
	size_t side = flow->has_computed_jump || !count_beginnings(search) ? OUTSIDE : INSIDE;

	for (uint32_t node = 0; node < flow->nodes.count; node++) {
		if (flow->nodes.items[node].starts_unseen)
			spread(search, walks, node, side);
	}
	walk_end(&walks[OUTSIDE]);
	walk_end(&walks[INSIDE]);
}

static bool has_beginning_at(const struct search *search, uint64_t address)
{
	const struct mark_list *marks = search->marks;

	for (size_t i = marks_from(marks, address);
	     i < marks->all.count && marks->all.items[i].at.address == address; i++) {
		if (begins_pass(search, i))
			return true;
	}
	return false;
}

/* Whether control can come round to a mark again without meeting a site. */
static bool loops_unseen(const struct search *search, const struct mark *mark)
{
	AUTO_WALK struct walk walk = walk_start(search->flow);
	uint32_t start = flow_find(search->flow, mark->at.address);

	if (start == NO_INDEX || has_beginning_at(search, mark->at.address))
		return false;
	walk_add_successors(&walk, start);
	for (uint32_t node; walk_next(&walk, &node);) {
		if (node == start)
			return true;
		if (!has_beginning_at(search, search->flow->nodes.items[node].address))
			walk_add_successors(&walk, node);
	}
	return false;
}

void line_spots(struct body *body, struct copy *whole, uint32_t line, spot_vec *spots)
{
	if (line == copy_locate(body, whole)->line) {
		entry_spots(body, whole, spots);
		return;
	}
	struct search search = {.body = body, .marks = copy_marks(body, whole), .line = line};

	if (!choose_kinds(&search))
		return;
	AUTO_FREE uint8_t *met = xcalloc(search.marks->all.count, 1);

	search.met = met;
	search.flow = body_flow(body);
	follow_control(&search);
	for (size_t i = 0; i < search.marks->all.count && !search.ends_at_other_lines; i++) {
		const struct mark *mark = &search.marks->all.items[i];

		if (is_lines(&search, mark) && loops_unseen(&search, mark))
			met[i] = 1U << OUTSIDE;
	}

	size_t beginnings = count_beginnings(&search);

	for (size_t i = 0; i < search.marks->all.count; i++) {
		const struct mark *mark = &search.marks->all.items[i];

		if (beginnings ? !begins_pass(&search, i) : !is_lines(&search, mark))
			continue;
		struct spot spot = {
			.kind = SPOT_LINE,
			.at = after_prologue(body, mark->at),
			.copy = mark->copy,
			.line = line,
			.column = mark->column,
			.flaw = mark_is_displaced(body, mark) ? FLAW_DISPLACED : FLAW_NONE,
			.is_unsure = mark->is_unsure,
			.is_unmarked = mark->kind == MARK_INSTRUCTION,
			.may_repeat = search.ends_at_other_lines && beginnings > 1 &&
				      (met[i] >> INSIDE & 1),
		};

		if (!beginnings) {
			spot.flaw = FLAW_DEAD;
			vec_push(&body->arena, spots, spot);
			return;
		}
		(mark->kind == MARK_STATEMENT ? judge_statement : judge_fragment)(body, spot,
										  spots);
	}
}

u32_vec lines_with_spots(struct body *body, struct copy *whole)
{
	struct search search = {.kinds = UINT32_MAX};
	spot_vec entries = {0};
	u32_vec lines = {0};

	if (!copy_has_lines(body, whole))
		return lines;
	entry_spots(body, whole, &entries);
	if (entries.count)
		vec_push(&body->arena, &lines, whole->line);
	vec_each(mark, &copy_marks(body, whole)->all) {
		search.line = mark->line;
		if (mark->line != whole->line && is_lines(&search, mark))
			vec_push(&body->arena, &lines, mark->line);
	}
	vec_sort_unique(&lines, compare_u32);
	return lines;
}
