#include "resolver/site/outline.h"

#include "resolver/flow/effects.h"
#include "resolver/site/marks.h"

static int compare_lines(const void *left, const void *right)
{
	const struct outline_line *a = left;
	const struct outline_line *b = right;

	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->depth, b->depth);
}

static struct outline_line *find_line(const struct outline *outline, uint32_t line)
{
	size_t after = partition_point(outline->lines.items, outline->lines.count, item,
				       item->line <= line);

	return after ? &outline->lines.items[after - 1] : NULL;
}

const struct outline_line *outline_find(const struct outline *outline, uint32_t line)
{
	return find_line(outline, line);
}

static void read_statements(struct body *body, struct copy *whole, struct outline *outline)
{
	size_t kept = 0;

	vec_push(&body->arena, &outline->lines, {.line = whole->line});
	vec_each(mark, &copy_marks(body, whole)->all) {
		if (mark->kind == MARK_STATEMENT)
			vec_push(&body->arena, &outline->lines,
				 {.line = mark->line, .depth = mark->column});
	}
	vec_sort(&outline->lines, compare_lines);
	vec_each(line, &outline->lines) {
		if (!kept || outline->lines.items[kept - 1].line != line->line)
			outline->lines.items[kept++] = *line;
	}
	outline->lines.count = kept;
}

/* The least depth but that of the function's own name and braces is one step of indentation. */
static void find_insets(struct outline *outline)
{
	struct outline_line *lines = outline->lines.items;

	outline->top_depth = UINT32_MAX;
	vec_each(line, &outline->lines) {
		if (line->depth > 1)
			outline->top_depth = MIN(outline->top_depth, line->depth);
	}
	uint32_t step = outline->top_depth - 1;

	for (size_t i = 1; i < outline->lines.count && outline->top_depth != UINT32_MAX; i++) {
		uint32_t above = MAX(lines[i - 1].depth, outline->top_depth);

		/* The shortest word that a statement can follow on its line is `else`. */
		lines[i].is_inset =
			lines[i].depth > above + 3 * step ||
			(lines[i].depth > above + step && i + 1 < outline->lines.count &&
			 lines[i + 1].depth + 3 < lines[i].depth);
		if (lines[i].is_inset)
			lines[i].depth = above;
		lines[i].is_top = lines[i].depth <= outline->top_depth;
	}
}

/* The nearest line above that is not inset, and no deeper than `depth`; or NULL. */
static const struct outline_line *above_within(const struct outline_line *line, uint32_t depth)
{
	for (line--; line && (line->is_inset || line->depth > depth);)
		line = line->shallower;
	return line;
}

/* A statement's body is deeper than this. An `else if` is one step out from its own body. */
static uint32_t body_margin(const struct outline_line *head)
{
	return head->is_inset ? head[1].depth - 1 : head->depth;
}

static void find_nesting(struct outline *outline)
{
	VEC(const struct outline_line *) open = {0};

	for (size_t i = 1; i < outline->lines.count; i++) {
		struct outline_line *line = &outline->lines.items[i];

		if (line->is_inset || line->depth)
			line->shallower =
				above_within(line, line->is_inset ? UINT32_MAX : line->depth - 1);
		while (open.count && !line->is_inset &&
		       line->depth <= body_margin(*vec_last(&open)))
			open.count--;
		line->head = open.count ? *vec_last(&open) : NULL;
		if (line->is_top && !line->is_inset)
			open.count = 0;
		if (line->depth > 1)
			vec_push(NULL, &open, line);
	}
	free(open.items);
}

static void read_declarations(struct outline *outline, struct scope *scope, size_t depth,
			      struct arena *arena)
{
	vec_each(variable, &scope->variables) {
		struct outline_line *line = find_line(outline, variable->line);

		if (line && line->line == variable->line)
			line->declares |= !variable->is_parameter;
	}
	vec_each(label, &scope->label_lines) {
		struct outline_line *line = find_line(outline, *label);

		if (line && line->line != *label && line < vec_last(&outline->lines))
			line[1].follows_label = true;
	}
	for (size_t i = 0; i < scope->blocks.count && depth < MAX_BLOCK_DEPTH; i++)
		read_declarations(outline, scope_read(&scope->blocks.items[i], arena), depth + 1,
				  arena);
}

/* What goes to the stack may be any statement's spill. */
static bool acts(const struct flow_graph *flow, uint32_t node)
{
	if (flow_node(flow, node)->instruction.flow == FLOW_CALL)
		return true;
	struct store store = flow_store(flow, node);

	if (store.kind == STORE_AT_OFFSET)
		return store.base != flow->image->arch->stack_pointer;
	return store.kind == STORE_ANYWHERE && flow->image->arch->store;
}

static void read_instruction(struct body *body, struct copy *whole, uint32_t node)
{
	const struct flow_node *at = flow_node(body_flow(body), node);
	const struct row *row = body_row_at(body, at->address);
	struct outline_line *line =
		find_line(whole->outline, instruction_line(body, whole, at->address));

	if (!line || line->depth <= 1)
		return;
	bool is_action = acts(body_flow(body), node);
	/* GCC places the test of an `if` at its parenthesis. */
	bool is_at_parenthesis = row->line == line->line &&
				 row->column == line->depth + strlen("if ") &&
				 row_owner(body, row).copy->whole == whole;

	line->acts |= is_action;
	line->is_if |=
		is_at_parenthesis && !is_action && (flow_branches(at) || !at->instruction.writes);
}

static void read_instructions(struct body *body, struct copy *whole)
{
	const struct flow_graph *flow = body_flow(body);

	vec_each(range, &whole->ranges) {
		for (uint32_t i = flow_find(flow, range->start);
		     i < flow->nodes.count && flow_node(flow, i)->address < range->end; i++)
			read_instruction(body, whole, i);
	}
}

const struct outline *copy_outline(struct body *body, struct copy *whole)
{
	if (whole->outline)
		return whole->outline;
	struct outline *outline = whole->outline = arena_new(&body->arena, struct outline);

	read_statements(body, copy_locate(body, whole), outline);
	find_insets(outline);
	find_nesting(outline);
	read_declarations(outline, copy_origin_scope(body, whole), 0, &body->arena);
	read_instructions(body, whole);
	return outline;
}

/* Whether every statement strictly between two lines is deeper than `depth`. */
static bool are_deeper_between(const struct outline_line *first, const struct outline_line *last,
			       uint32_t depth)
{
	const struct outline_line *shallow = above_within(last, depth);

	return !shallow || shallow <= first;
}

bool outline_encloses(const struct outline_line *head, const struct outline_line *inner)
{
	if (head >= inner || head->depth <= 1)
		return false;
	uint32_t depth = body_margin(head);

	return (inner->depth > depth || inner->is_inset) && are_deeper_between(head, inner, depth);
}

bool outline_branches(const struct outline *outline, const struct outline_line *statement)
{
	return statement->is_if || (statement < vec_last(&outline->lines) &&
				    outline_encloses(statement, statement + 1));
}

bool outline_leads_through(const struct outline_line *statement, const struct outline_line *later)
{
	if (later <= statement || statement->is_inset || later->is_inset)
		return false;
	for (const struct outline_line *line = statement + 1; line <= later; line++) {
		/* A `case` or an `else` leaves no trace, but is never at the top level. */
		bool may_be_branch = line->depth == statement->depth && !statement->is_top &&
				     line->line > line[-1].line + 1;

		if (line->follows_label || line->depth < statement->depth || may_be_branch)
			return false;
	}
	return true;
}

/* Back to the head of a loop, or to the first statement in it. */
static enum succession going_back(const struct outline *outline, const struct outline_line *earlier,
				  const struct outline_line *later)
{
	bool opens_block = later->depth > outline->top_depth &&
			   (later[-1].depth < later->depth || later[-1].is_inset);

	if (later->depth <= 1)
		return CANNOT_SUCCEED;
	if (outline_encloses(later, earlier) ||
	    (opens_block && (earlier->depth >= later->depth || earlier->is_inset) &&
	     are_deeper_between(later, earlier, later->depth - 1)))
		return SUCCEEDS;
	return CANNOT_SUCCEED;
}

static enum succession going_on(const struct outline_line *earlier,
				const struct outline_line *later)
{
	const struct outline_line *line = later - 1;
	enum succession succession = SUCCEEDS;

	/* An `if` or a `switch` may pick any branch, and a line without code may be its `else`. */
	if (later->is_inset || (outline_encloses(earlier, later) && line->depth >= later->depth &&
				line->line + 1 < later->line))
		return SUCCEEDS;
	/* All that is passed over must be inside other statements. */
	line = later;
	for (uint32_t depth = later->depth; (line = above_within(line, depth)) && line > earlier;) {
		if (line->acts || (line->depth < depth && succession != SUCCEEDS))
			return CANNOT_SUCCEED;
		succession = SUCCEEDS_BY_GAP;
		depth = line->depth;
	}
	return succession;
}

enum succession outline_succession(const struct outline *outline,
				   const struct outline_line *earlier,
				   const struct outline_line *later)
{
	if (earlier == later)
		return SUCCEEDS;
	enum succession succession =
		earlier < later ? going_on(earlier, later) : going_back(outline, earlier, later);

	return later->follows_label ? MIN(succession, SUCCEEDS_BY_LABEL) : succession;
}
