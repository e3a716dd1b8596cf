#include "resolver/site/marks.h"

#include "resolver/flow/walk.h"
#include "resolver/site/enclosures.h"

enum {
	MAX_CANDIDATES = 16
};

struct candidates {
	struct copy *copies[MAX_CANDIDATES];
	size_t count;
};

bool row_has_instruction(const struct body *body, const struct row *row)
{
	return row == vec_last(&body->rows) || row[1].at.address != row->at.address;
}

bool ends_prologue_early(const struct body *body, const struct row *row)
{
	return body->image->arch->local_entry && row->ends_prologue &&
	       row < vec_last(&body->rows) && row[1].line && row[1].line < row->line;
}

/* A part holds the function's statements from some line on. */
static uint32_t first_line_of_part(struct body *body, const struct copy *part)
{
	const row_vec *rows = body_rows(body);

	for (size_t i = body_row_from(body, part->entry); i < rows->count; i++) {
		const struct row *row = &rows->items[i];

		if (row->is_statement && row->file == part->file && row->line > part->line)
			return row->line;
	}
	return part->line;
}

static bool is_around(const struct body *body, const struct copy *copy, const struct row *row)
{
	uint64_t address = row->at.address;

	if (!copy->parent)
		return true;
	if (!body->has_markers || !row->is_statement)
		return ranges_hold(&copy->ranges, address);
	return address == copy->entry.address ? row->at.view >= copy->entry.view
					      : ranges_touch(&copy->ranges, address);
}

static bool may_own(struct body *body, struct copy *copy, const struct row *row)
{
	if (!is_around(body, copy, row) || copy_locate(body, copy)->file != row->file ||
	    copy->line > row->line)
		return false;
	return !copy->parent || !copy->is_part || !body->has_markers || !row->is_statement ||
	       row->line >= first_line_of_part(body, copy);
}

/* Of the functions that start above the row's line, the nearest; of nested ones, the inner. */
static struct candidates find_candidates(struct body *body, const struct row *row)
{
	struct candidates found = {0};

	for (const struct enclosure *around = row_enclosures(body, row); around;
	     around = around->next) {
		struct copy *copy = around->copy;

		if (!may_own(body, copy, row) ||
		    (found.count && copy->line < found.copies[0]->line))
			continue;
		if (found.count && copy->line > found.copies[0]->line)
			found.count = 0;
		while (found.count && copy_is_inside(copy, found.copies[found.count - 1])) {
			const struct copy *outer = found.copies[found.count - 1];

			/* At the edge of a recursive call, the statement may be either's. */
			if (outer->function == copy->function && !copy->is_part &&
			    row->is_statement && body->has_markers &&
			    !(ranges_hold(&copy->ranges, row->at.address) &&
			      ranges_hold(&copy->ranges, row->at.address - 1)))
				break;
			found.count--;
		}
		if (found.count == MAX_CANDIDATES)
			memmove(found.copies, found.copies + 1,
				--found.count * sizeof(struct copy *));
		found.copies[found.count++] = copy;
	}
	return found;
}

static struct copy *latest_entered(const struct candidates *candidates, struct moment by)
{
	struct copy *latest = NULL;

	for (size_t i = 0; i < candidates->count; i++) {
		struct copy *copy = candidates->copies[i];

		if (copy->entry.address == by.address && copy->entry.view <= by.view &&
		    (!latest || copy->entry.view >= latest->entry.view))
			latest = copy;
	}
	return latest;
}

/* Statements keep their order, so one belongs to the copy that every path has entered last. */
static struct copy *entered_last(struct body *body, const struct candidates *candidates,
				 struct moment at)
{
	struct copy *agreed = latest_entered(candidates, at);

	if (agreed)
		return agreed;
	const struct flow_graph *flow = body_flow(body);
	AUTO_WALK struct walk walk = walk_start(flow);
	uint32_t node = flow_find(flow, at.address);

	if (node != NO_INDEX)
		walk_add_predecessors(&walk, node);
	while (walk_next(&walk, &node)) {
		struct moment end = {flow->nodes.items[node].address, LAST_VIEW};
		struct copy *copy = latest_entered(candidates, end);

		if (copy ? agreed && agreed != copy : node == flow->entry)
			return NULL;
		if (copy)
			agreed = copy;
		else
			walk_add_predecessors(&walk, node);
	}
	return agreed;
}

static struct owner find_owner(struct body *body, const struct row *row)
{
	struct candidates candidates = find_candidates(body, row);

	if (candidates.count <= 1)
		return (struct owner){.copy = candidates.count ? candidates.copies[0] : NULL};
	struct owner owner = {.copy = entered_last(body, &candidates, row->at)};

	if (!owner.copy)
		return (struct owner){.copy = candidates.copies[0], .is_unsure = true};
	/* That order says nothing of where a recursive call has ended. */
	for (size_t i = 0; i < candidates.count; i++) {
		owner.is_unsure |= candidates.copies[i] != owner.copy &&
				   copy_is_inside(owner.copy, candidates.copies[i]) &&
				   owner.copy->entry.address != row->at.address;
	}
	return owner;
}

struct owner row_owner(struct body *body, const struct row *row)
{
	if (!body->owners)
		body->owners = arena_alloc(&body->arena, body->rows.count, sizeof(struct owner));
	struct owner *owner = &body->owners[row - body->rows.items];

	if (!owner->is_known) {
		*owner = find_owner(body, row);
		owner->is_known = true;
	}
	return *owner;
}

uint32_t line_within(const struct copy *whole, const struct copy *owner, const struct row *row)
{
	uint32_t line = row->line;

	for (; owner && owner->whole != whole; owner = owner->whole->parent)
		line = owner->whole->call_file == whole->file ? owner->whole->call_line : 0;
	return owner ? line : 0;
}

uint32_t instruction_line(struct body *body, const struct copy *whole, uint64_t address)
{
	const struct row *row = body_row_at(body, address);

	return row ? line_within(whole, row_owner(body, row).copy, row) : 0;
}

static void add_mark(struct body *body, struct mark mark)
{
	struct mark_list *marks = mark.copy->whole->marks;

	if (mark.line >= MAX_LINES || mark.line < mark.copy->line)
		return;
	vec_push(&body->arena, &marks->all, mark);
	marks->last_line = MAX(marks->last_line, mark.line);
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left;
	const struct mark *b = right;
	int order = moment_compare(a->at, b->at);

	/* Without views, a call's entry has the same moment as a row before it. */
	return order ? order : COMPARE(a->kind, b->kind);
}

static bool is_copy_of(struct body *body, struct copy *copy, const struct copy *model)
{
	return copy->function == model->function && copy_locate(body, copy)->file == model->file;
}

/* The rows are gone through once for all copies of the function. */
static void find_marks(struct body *body, const struct copy *model)
{
	for (uint32_t i = 0; i < body->copy_count; i++) {
		struct copy *copy = body_copy(body, body->routine + i);

		if (is_copy_of(body, copy, model))
			copy->marks = arena_new(&body->arena, struct mark_list);
		if (copy->parent && !copy->is_part && is_copy_of(body, copy->parent, model) &&
		    copy_locate(body, copy)->call_file == model->file &&
		    ranges_hold(&body_routine(body)->ranges, copy->entry.address))
			add_mark(body, (struct mark){.at = copy->entry,
						     .kind = MARK_CALL,
						     .line = copy->call_line,
						     .copy = copy->parent});
	}
	vec_each(row, body_rows(body)) {
		struct mark mark = {
			.at = row->at,
			.kind = row->is_statement ? MARK_STATEMENT : MARK_INSTRUCTION,
			.line = row->line,
			.column = row->column,
		};

		if (!row->file || row->file != model->file ||
		    !(row->is_statement || row_has_instruction(body, row)) ||
		    ends_prologue_early(body, row))
			continue;
		struct owner owner = row_owner(body, row);

		mark.copy = owner.copy;
		mark.is_unsure = owner.is_unsure;
		if (mark.copy && is_copy_of(body, mark.copy, model))
			add_mark(body, mark);
	}
	for (uint32_t i = 0; i < body->copy_count; i++) {
		if (is_copy_of(body, body->copies[i], model))
			vec_sort(&body->copies[i]->marks->all, compare_marks);
	}
}

const struct mark_list *copy_marks(struct body *body, struct copy *whole)
{
	if (!whole->marks)
		find_marks(body, copy_locate(body, whole));
	return whole->marks;
}

static int compare_by_line(const void *left, const void *right)
{
	const struct mark *a = *(const struct mark *const *)left;
	const struct mark *b = *(const struct mark *const *)right;

	return COMPARE(a->line, b->line) ?: COMPARE(a, b);
}

struct mark_selection marks_of_lines(struct body *body, struct copy *whole, uint32_t first,
				     uint32_t last)
{
	size_t count = copy_marks(body, whole)->all.count;
	const struct mark **sorted = whole->marks->by_line;

	if (!sorted) {
		sorted = whole->marks->by_line =
			arena_alloc(&body->arena, count, sizeof(struct mark *));
		for (size_t i = 0; i < count; i++)
			sorted[i] = &whole->marks->all.items[i];
		sort_items(sorted, count, sizeof(struct mark *), compare_by_line);
	}
	size_t start = partition_point(sorted, count, mark, (*mark)->line < first);
	size_t end = partition_point(sorted, count, mark, (*mark)->line <= last);

	return (struct mark_selection){sorted + start, end - start};
}

size_t marks_from(const struct mark_list *marks, uint64_t address)
{
	return partition_point(marks->all.items, marks->all.count, mark,
			       mark->at.address < address);
}
