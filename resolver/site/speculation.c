#include "resolver/site/speculation.h"

#include "resolver/flow/effects.h"
#include "resolver/site/marks.h"
#include "resolver/site/outline.h"
#include "resolver/site/ways.h"
#include "resolver/site/whereabouts.h"

/* A statement's basic block, and what is needed to look around in it. */
struct surroundings {
	struct body *body;
	struct copy *whole;
	const struct flow_graph *flow;
	const struct outline *outline;
	const struct mark_list *marks;
	const struct flow_block *block;
	uint32_t node;
	struct moment at;
};

static struct surroundings look_around(struct body *body, struct copy *whole, struct moment at)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t node = flow_find(flow, at.address);

	return (struct surroundings){
		.body = body,
		.whole = whole,
		.flow = flow,
		.outline = copy_outline(body, whole),
		.marks = copy_marks(body, whole),
		.block = flow_block_of(flow, node),
		.node = node,
		.at = at,
	};
}

static uint32_t line_of(const struct surroundings *around, uint32_t node)
{
	return instruction_line(around->body, around->whole,
				flow_node(around->flow, node)->address);
}

/* The statement that begins next before or after a moment in the block; or NULL. */
static const struct mark *neighbour(const struct surroundings *around, struct moment at, int step)
{
	const struct mark *marks = around->marks->all.items;
	uint64_t first = flow_node(around->flow, around->block->first)->address;
	uint64_t last = flow_node(around->flow, around->block->last)->address;
	size_t i = partition_point(marks, around->marks->all.count, mark,
				   moment_compare(mark->at, at) < (step > 0));

	for (i -= step < 0; i < around->marks->all.count; i += (size_t)step) {
		if (marks[i].at.address < first || marks[i].at.address > last)
			break;
		if (marks[i].kind == MARK_STATEMENT)
			return is_before_label(around->body, marks[i].at) ? NULL : &marks[i];
	}
	return NULL;
}

static bool ends_in_test(const struct surroundings *around)
{
	const struct flow_node *last = flow_node(around->flow, around->block->last);

	return last->instruction.is_conditional && last->instruction.flow != FLOW_CALL;
}

/* Whether a statement's mark is in the block, before or after the one that is looked at. */
static bool is_in_block(const struct surroundings *around, const struct outline_line *statement,
			int step)
{
	const struct mark *mark = neighbour(around, around->at, step);

	while (mark && mark->line != statement->line)
		mark = neighbour(around, mark->at, step);
	return mark;
}

/* Whether control can get to a spot from above a statement, with no sign of that statement. */
static bool skips(const struct surroundings *around, const struct spot *spot,
		  const struct outline_line *statement)
{
	struct moment first = spot->at;

	for (const struct mark *mark; (mark = neighbour(around, first, -1)); first = mark->at) {
		if (mark->line <= statement->line)
			return mark->line < statement->line;
	}
	for (const struct outline_line *line = outline_find(around->outline, spot->line);
	     line > statement; line--) {
		if (line->follows_label)
			return false;
	}
	struct history history = history_before(around->body, spot,
						flow_find(around->flow, first.address), first.view);

	for (size_t i = 0; i < history.count; i++) {
		const struct statement *last = &history.last[i];

		if (last->row && last->copy->whole == around->whole &&
		    last->row->line < statement->line)
			return true;
	}
	return false;
}

/* Whether a function that is inlined into a statement goes on behind the block's test. */
static bool goes_on_in_callee(const struct surroundings *around,
			      const struct outline_line *statement)
{
	struct body *body = around->body;

	vec_each(next, &flow_node(around->flow, around->block->last)->successors) {
		struct moment start = {flow_node(around->flow, *next)->address, 0};
		size_t row = body_row_from(body, start);

		if (flow_node(around->flow, *next)->predecessors.count != 1 ||
		    row == body->rows.count || body->rows.items[row].at.address != start.address)
			continue;
		struct statement first = statement_of(body, &body->rows.items[row]);

		if (first.row && first.copy->whole != around->whole &&
		    outline_find(around->outline,
				 line_within(around->whole, first.copy, first.row)) == statement)
			return true;
	}
	return false;
}

bool precedes_its_guard(struct body *body, const struct spot *spot)
{
	struct surroundings around = look_around(body, spot->copy->whole, spot->at);

	if (!ends_in_test(&around))
		return false;
	const struct outline_line *own = outline_find(around.outline, spot->line);
	const struct outline_line *test =
		outline_find(around.outline, line_of(&around, around.block->last));

	if (!test || test >= own)
		return false;
	if (!outline_branches(around.outline, test))
		return !is_in_block(&around, test, 1) && goes_on_in_callee(&around, test);
	/* The test may be for the next round of a loop, if this round has had its own. */
	if (is_in_block(&around, test, 1))
		return skips(&around, spot, test);
	return test->is_if || (outline_encloses(test, own) && is_in_block(&around, test, -1));
}

static bool stores_for(const struct surroundings *around, const struct outline_line *statement)
{
	for (uint32_t i = around->block->first; i <= around->block->last; i++) {
		if (outline_find(around->outline, line_of(around, i)) == statement &&
		    flow_store(around->flow, i).kind != STORE_NONE)
			return true;
	}
	return false;
}

static const struct mark *bare_test_before(const struct surroundings *around, uint32_t line)
{
	const struct mark *mark = neighbour(around, around->at, -1);

	if (!mark || mark->line >= line)
		return NULL;
	const struct outline_line *statement = outline_find(around->outline, mark->line);
	const struct mark *earlier = neighbour(around, mark->at, -1);

	/* A macro that expands to nothing still leaves several marks. */
	if (statement->depth <= 1 || statement->declares || statement->acts ||
	    statement->depth != outline_find(around->outline, line)->depth ||
	    (earlier && earlier->line == mark->line) || stores_for(around, statement) ||
	    whereabouts_change(around->body, mark->copy, mark->at, around->at))
		return NULL;
	return mark;
}

bool follows_bare_test(struct body *body, struct copy *whole, const struct row *row)
{
	if (flow_find(body_flow(body), row->at.address) == NO_INDEX)
		return false;
	struct surroundings around = look_around(body, whole, row->at);

	return bare_test_before(&around, row->line);
}

static bool is_in_this_block(const struct surroundings *around, const struct mark *mark)
{
	uint32_t node = flow_find(around->flow, mark->at.address);

	return node >= around->block->first && node <= around->block->last;
}

/* Whether a statement's test has gone into a select or a conditional assignment in the block. */
static bool selects_for(const struct surroundings *around, const struct outline_line *statement)
{
	for (uint32_t i = around->block->first; i <= around->block->last; i++) {
		const struct instruction *instruction = &flow_node(around->flow, i)->instruction;

		if ((instruction->is_select ||
		     (instruction->is_predicated && instruction->flow == FLOW_NEXT &&
		      instruction->writes)) &&
		    outline_find(around->outline, line_of(around, i)) == statement)
			return true;
	}
	return false;
}

/* Whether a bare test is still to be decided: its code is in this block, or its body in another. */
static bool is_undecided(const struct surroundings *around, const struct mark *test,
			 uint32_t next_line, bool is_last)
{
	const struct outline_line *statement = outline_find(around->outline, test->line);
	bool is_open = statement->is_if && !selects_for(around, statement);
	struct mark_selection marks =
		marks_of_lines(around->body, around->whole, test->line, next_line - 1);
	bool has_sign = false;

	for (size_t i = 0; i < marks.count; i++) {
		const struct mark *mark = marks.items[i];

		/* One that is made elsewhere was merely known to fail here. */
		if (mark->kind == MARK_STATEMENT && mark->line == test->line && mark != test)
			return false;
		if (mark->kind != MARK_INSTRUCTION)
			continue;
		has_sign |= is_in_this_block(around, mark) ? mark->line == test->line && is_open
							   : mark->line > test->line && is_last;
	}
	return has_sign;
}

bool is_joined_test(struct body *body, const struct spot *spot)
{
	struct surroundings around = look_around(body, spot->copy->whole, spot->at);
	bool is_last = !neighbour(&around, spot->at, 1);
	uint32_t line = spot->line;

	if (!ends_in_test(&around))
		return false;
	for (const struct mark *test; (test = bare_test_before(&around, line)); is_last = false) {
		if (is_undecided(&around, test, line, is_last))
			return true;
		around.at = test->at;
		line = test->line;
	}
	return false;
}

bool is_selected_branch(struct body *body, const struct spot *spot)
{
	struct surroundings around = look_around(body, spot->copy->whole, spot->at);
	const struct outline_line *own = outline_find(around.outline, spot->line);
	const struct outline_line *head = own->head;

	return head && is_in_block(&around, head, -1) && selects_for(&around, head);
}

bool is_emptied_branch(struct body *body, const struct spot *spot)
{
	struct surroundings around = look_around(body, spot->copy->whole, spot->at);
	const struct mark *before = neighbour(&around, spot->at, -1);
	const struct mark *after = neighbour(&around, spot->at, 1);

	while (after && after->line == spot->line)
		after = neighbour(&around, after->at, 1);
	if (!before || !after || after->at.address != spot->at.address)
		return false;
	const struct outline_line *head = outline_find(around.outline, before->line);
	const struct outline_line *own = outline_find(around.outline, spot->line);
	const struct outline_line *next = outline_find(around.outline, after->line);

	if (!outline_encloses(head, own) || next <= own || next->follows_label ||
	    outline_encloses(head, next))
		return false;
	return head->is_if ||
	       (before->at.address == spot->at.address && !head->declares && !own->declares);
}

/* Whether two statements are in one block of the source, with nothing that ends it between. */
static bool are_siblings(const struct outline_line *one, const struct outline_line *other)
{
	for (const struct outline_line *line = MIN(one, other); line <= MAX(one, other); line++) {
		/* Lines without statements may hide an `else`. */
		if (line->depth != one->depth ||
		    (line > MIN(one, other) && line->line > line[-1].line + 1))
			return false;
	}
	return true;
}

bool is_in_predicated_branch(struct body *body, const struct spot *spot, uint64_t *stand_in)
{
	if (!body->image->arch->has_predication)
		return false;
	struct surroundings around = look_around(body, spot->copy->whole, spot->at);
	const struct outline_line *own = outline_find(around.outline, spot->line);
	const struct outline_line *head = own->head;
	uint32_t best = UINT32_MAX;
	bool is_predicated = false;

	if (!head || !is_in_block(&around, head, -1))
		return false;
	*stand_in = 0;
	for (uint32_t i = around.block->first; i <= around.block->last; i++) {
		const struct flow_node *node = flow_node(around.flow, i);

		if (!node->instruction.is_predicated || node->instruction.flow == FLOW_JUMP)
			continue;
		uint32_t line = line_of(&around, i);
		const struct outline_line *owner = outline_find(around.outline, line);

		if (!owner || (owner != head && !outline_encloses(head, owner)))
			continue;
		is_predicated = true;
		uint32_t distance = i > around.node ? i - around.node : around.node - i;

		if (line == owner->line && are_siblings(own, owner) && distance < best) {
			best = distance;
			*stand_in = node->address;
		}
	}
	return is_predicated;
}
