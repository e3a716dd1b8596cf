/* Where a copy of a function is entered. */
#include "resolver/base/hash.h"
#include "resolver/site/enclosures.h"
#include "resolver/site/flaws.h"
#include "resolver/site/marks.h"
#include "resolver/site/stack_check.h"

static bool is_straight_from_entry(struct body *body, const struct copy *copy, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t entry = flow_find(flow, copy->entry.address);

	for (uint32_t index = entry; index != NO_INDEX;) {
		const struct flow_node *node = &flow->nodes.items[index];

		if ((node->predecessors.count > 1 && index != entry) || node->address > address)
			return false;
		if (node->address == address)
			return true;
		if (node->successors.count != 1 || !node->falls_through)
			return false;
		index++;
	}
	return false;
}

/* GCC starts a second row there; clang says so. It must be passed once in each call. */
static struct moment prologue_end(struct body *body, const struct copy *routine)
{
	const row_vec *rows = body_rows(body);
	const struct row *end = NULL;

	for (size_t i = body_row_from(body, routine->entry); i < rows->count; i++) {
		const struct row *row = &rows->items[i];

		if (row->ends_prologue || (!end && row->at.address > routine->entry.address))
			end = row;
		if (row->ends_prologue)
			break;
	}
	if (end && ends_prologue_early(body, end))
		end++;
	if (!end || body->has_markers || !is_straight_from_entry(body, routine, end->at.address))
		return routine->entry;
	return end->at;
}

struct moment after_prologue(struct body *body, struct moment at)
{
	const struct copy *routine = body_routine(body);

	if (!body->is_prologue_known && body->symbol->is_go) {
		body->prologue_end = (struct moment){stack_check_end(body), 0};
		body->is_prologue_known = true;
	} else if (!body->is_prologue_known) {
		body->prologue_end =
			copy_is_unoptimised(routine) ? prologue_end(body, routine) : routine->entry;
		body->is_prologue_known = true;
	}
	return at.address >= routine->entry.address && at.address < body->prologue_end.address
		       ? body->prologue_end
		       : at;
}

/* Unoptimised, clang stores an inlined copy's parameters in code that has no line. */
static struct moment inlined_prologue_end(struct body *body, const struct copy *copy)
{
	const struct row *row = body_row_at(body, copy->entry.address);

	if (!row || row->line)
		return copy->entry;
	while (row < vec_last(&body->rows) && !row->line)
		row++;
	return ranges_hold(&copy->ranges, row->at.address) &&
			       is_straight_from_entry(body, copy, row->at.address)
		       ? row->at
		       : copy->entry;
}

static bool looks_like_entry(const struct row *row, const struct copy *copy)
{
	return row->is_statement && row->line == copy->line && row->column == copy->column &&
	       row->file == copy->file;
}

/* In a function that a macro wrote, every statement has the position of its name. */
static bool is_written_by_macro(struct body *body, const struct copy *copy)
{
	const row_vec *rows = body_rows(body);

	for (size_t i = body_row_from(body, copy->entry) + 1; i < rows->count; i++) {
		if (rows->items[i].is_statement)
			return looks_like_entry(&rows->items[i], copy);
	}
	return false;
}

/* Whether a copy of another function in the routine is declared on the same line. */
static bool has_rival(struct body *body, const struct copy *copy)
{
	const uint64_t question[] = {(uintptr_t)copy->file, copy->line, copy->function};
	uint64_t key = hash_bytes(0, question, sizeof(question));
	bool *answer = memo_find(&body->rivals, key);

	if (answer)
		return *answer;
	memo_keep(&body->rivals, key, answer = arena_new(&body->arena, bool));
	for (uint32_t i = 0; i < body->copy_count; i++) {
		const struct copy *other = body_located_copy(body, i);

		*answer |= other->file == copy->file && other->line == copy->line &&
			   other->function != copy->function;
	}
	return *answer;
}

/* Whether an entry row is a further one of `copy`, and not some other copy's. */
static bool is_further_entry(struct body *body, const struct copy *copy, const struct row *row,
			     bool *is_unsure)
{
	uint64_t address = row->at.address;

	*is_unsure = false;
	if (has_rival(body, copy))
		return false;
	for (const struct enclosure *around = row_enclosures(body, row); around;
	     around = around->next) {
		const struct copy *other = copy_locate(body, around->copy);

		if (other->file != copy->file || other->line != copy->line)
			continue;
		if (other->parent && !moment_compare(other->entry, row->at))
			return false;
		if (other == copy || !other->parent || !ranges_touch(&other->ranges, address))
			continue;
		/* The first of those that it may belong to speaks for all. */
		if (other->is_part || other->copy_id < copy->copy_id)
			return false;
		*is_unsure = true;
	}
	return true;
}

/*
 * Debug info names one entry, but unrolling and jump threading duplicate code after inlining. GCC
 * then still writes a row, with the position of the function's name, at each entry.
 */
static void further_entries(struct body *body, struct copy *copy, spot_vec *spots)
{
	u32_vec likely_rows = {0};

	if (!body->unit->is_gcc || !copy_locate(body, copy)->column)
		return;
	vec_each(range, &copy->ranges) {
		for (size_t i = body_row_from(body, (struct moment){range->start, 0});
		     i < body->rows.count && body->rows.items[i].at.address <= range->end; i++) {
			const struct row *row = &body->rows.items[i];

			if (looks_like_entry(row, copy) && moment_compare(row->at, copy->entry))
				vec_push(&body->arena, &likely_rows, (uint32_t)i);
		}
	}
	vec_sort_unique(&likely_rows, compare_u32);
	vec_each(index, &likely_rows) {
		const struct row *row = &body->rows.items[*index];
		struct spot spot = {.kind = SPOT_ENTRY, .at = row->at, .copy = copy};

		if (body->has_markers && !is_written_by_macro(body, copy) &&
		    is_further_entry(body, copy, row, &spot.is_unsure))
			judge_entry(body, spot, spots);
	}
}

void entry_spots(struct body *body, struct copy *copy, spot_vec *spots)
{
	struct spot spot = {.kind = SPOT_ENTRY, .at = copy->entry, .copy = copy};

	if (copy->is_part)
		return;
	if (!copy->parent) {
		spot.at = after_prologue(body, spot.at);
		vec_push(&body->arena, spots, spot);
	} else if (ranges_hold(&body_routine(body)->ranges, copy->entry.address)) {
		if (!body->unit->is_gcc && copy_is_unoptimised(copy))
			spot.at = inlined_prologue_end(body, copy);
		judge_entry(body, spot, spots);
		further_entries(body, copy, spots);
	}
}
