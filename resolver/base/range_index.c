/*
 * Sorted by their starts, the ranges are a search tree: the middle one of any span is its root.
 * Each root knows the farthest end in its span, so a search can leave out what ends too early.
 */
#include "resolver/base/range_index.h"

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct indexed_range *)left)->range.start,
		       ((const struct indexed_range *)right)->range.start);
}

static uint64_t note_farthest_ends(struct indexed_range *span, size_t count)
{
	if (!count)
		return 0;
	struct indexed_range *root = span + count / 2;
	uint64_t before = note_farthest_ends(span, count / 2);
	uint64_t after = note_farthest_ends(root + 1, (count - 1) / 2);

	return root->farthest_end = MAX(root->range.end, MAX(before, after));
}

void range_index_seal(range_index *index)
{
	vec_sort(index, compare_starts);
	note_farthest_ends(index->items, index->count);
}

static void visit_span(const struct indexed_range *span, size_t count, uint64_t address,
		       range_visitor *visit, void *context)
{
	if (!count || span[count / 2].farthest_end < address)
		return;
	const struct indexed_range *root = span + count / 2;

	visit_span(span, count / 2, address, visit, context);
	if (root->range.start > address)
		return;
	if (root->range.end >= address)
		visit(context, root);
	visit_span(root + 1, (count - 1) / 2, address, visit, context);
}

void range_index_visit(const range_index *index, uint64_t address, range_visitor *visit,
		       void *context)
{
	visit_span(index->items, index->count, address, visit, context);
}
