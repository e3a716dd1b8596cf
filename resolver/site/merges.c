/*
 * Compilers keep one copy of equal statements, such as several `return -EINVAL`, and label it
 * with one of their lines. The DWARF does not say so, but the jumps into that code can.
 */
#include "resolver/flow/walk.h"
#include "resolver/site/marks.h"
#include "resolver/site/spot.h"

/* The line of the last statement that begins at an address before a view, or 0. */
static uint32_t statement_before(const struct mark_list *marks, struct moment moment)
{
	uint32_t line = 0;

	for (size_t i = marks_from(marks, moment.address);
	     i < marks->all.count && moment_compare(marks->all.items[i].at, moment) < 0; i++) {
		if (marks->all.items[i].kind == MARK_STATEMENT)
			line = marks->all.items[i].line;
	}
	return line;
}

static bool has_label(struct die scope, uint32_t after_line, uint32_t line, size_t depth)
{
	die_each_child(child, scope) {
		uint64_t declared = die_inherited_number(child, DW_AT_decl_line, 0);

		if (die_tag(child) == DW_TAG_label && declared > after_line && declared <= line)
			return true;
		if (die_tag(child) == DW_TAG_lexical_block && depth &&
		    has_label(child, after_line, line, depth - 1))
			return true;
	}
	return false;
}

/* A `goto` can come from anywhere. */
static bool follows_label(const struct spot *spot, const struct mark_list *marks)
{
	enum {
		BLOCK_DEPTH = 8
	};
	uint32_t line_above = 0;

	vec_each(mark, &marks->all) {
		if (mark->line < spot->line)
			line_above = MAX(line_above, mark->line);
	}
	return has_label(die_origin(spot->copy->die), line_above, spot->line, BLOCK_DEPTH);
}

u32_vec merged_from(struct body *body, const struct spot *spot)
{
	u32_vec lines = {0};

	if (spot->kind != SPOT_LINE)
		return lines;
	const struct mark_list *marks = copy_marks(body, spot->copy->whole);
	const struct flow_graph *flow = body_flow(body);
	uint32_t start = flow_find(flow, spot->at.address);
	/* Every `return` leads to the closing brace. */
	bool is_brace = !spot->copy->whole->parent && spot->line == marks->last_line;

	if (start == NO_INDEX || is_brace || statement_before(marks, spot->at))
		return lines;

	AUTO_WALK struct walk ahead = walk_start(flow);
	AUTO_WALK struct walk behind = walk_start(flow);
	bool is_entered_from_below = false;
	uint32_t node;

	walk_add_predecessors(&behind, start);
	for (walk_add(&ahead, start); walk_next(&ahead, &node);)
		walk_add_successors(&ahead, node);
	while (walk_next(&behind, &node)) {
		uint32_t line = statement_before(
			marks, (struct moment){flow->nodes.items[node].address, LAST_VIEW});

		if (!line) {
			walk_add_predecessors(&behind, node);
			continue;
		}
		vec_push(&body->arena, &lines, line);
		/* The way back up in a loop is no sign of anything. */
		is_entered_from_below |= line > spot->line && !ahead.seen[node];
	}
	vec_sort_unique(&lines, compare_u32);
	if (lines.count < 2 || !(spot->is_unmarked || is_entered_from_below) ||
	    follows_label(spot, marks))
		lines.count = 0;
	return lines;
}
