#include "resolver/debuginfo/beginnings.h"

enum {
	MOST_COPIES = 8 /* whose code is looked at */
};

/* What is inlined into a copy follows it in the index. */
static range_vec inlined_ranges(const struct functions *functions, uint32_t copy_id,
				struct arena *arena)
{
	range_vec all = {0};

	for (uint32_t inner = copy_id + 1; inner < functions->copies.count; inner++) {
		uint32_t parent = indexed_copy_at(functions, inner)->parent;

		if (parent == NO_INDEX || parent < copy_id)
			break;
		range_vec ranges = indexed_copy_ranges(functions, inner, arena);

		vec_each(range, &ranges)
			vec_push(arena, &all, *range);
	}
	return all;
}

static void consider(struct source_position *first, const struct source_file *file, uint32_t line)
{
	if (!first->file)
		first->file = file;
	if (file && file == first->file && line && line < (first->line ?: UINT32_MAX))
		first->line = line;
}

/* Its lines are those of its own rows, of its variables, and of the calls inlined into it. */
static void consider_copy(const struct functions *functions, uint32_t copy_id,
			  struct source_position *first, struct arena *arena)
{
	struct scope scope = {.ref = indexed_copy_ref(functions, copy_id)};
	range_vec ranges = debug_ranges(scope.ref, arena);
	range_vec others = inlined_ranges(functions, copy_id, arena);
	row_vec rows = {0};

	vec_each(range, &ranges)
		scope.ref.unit->reader->rows(scope.ref.unit, *range, &rows, arena);
	vec_each(row, &rows) {
		bool may_count = !first->file || !first->line || row->line < first->line;

		if (may_count && !ranges_hold(&others, row->at.address))
			consider(first, row->file, row->line);
	}
	if (others.count) {
		struct source_position call =
			debug_called_at(indexed_copy_ref(functions, copy_id + 1));

		consider(first, call.file, call.line);
	}
	vec_each(variable, &scope_read(&scope, arena)->variables)
		consider(first, first->file, debug_declared_at(variable->ref).line);
}

struct source_position indexed_copy_beginning(const struct functions *functions, uint32_t copy_id)
{
	struct debug_ref ref = indexed_copy_ref(functions, copy_id);
	struct source_position stated = debug_declared_at(ref);

	if (!ref.unit || ref.unit->language != LANGUAGE_GO || (stated.file && stated.line))
		return stated;
	struct copy_id_list copies =
		function_copy_ids(functions, indexed_copy_at(functions, copy_id)->function);
	AUTO_ARENA struct arena arena = {0};
	struct source_position first = {.file = stated.file};
	size_t seen = 0;

	/* A routine has the line of its `func`. A wrapper of that name is in no file of the source.
	 */
	for (size_t i = 0; i < copies.count && !first.line; i++) {
		if (indexed_copy_at(functions, copies.items[i])->parent == NO_INDEX &&
		    (copies.items[i] == copy_id ||
		     !debug_has_trait(indexed_copy_ref(functions, copies.items[i]), TRAIT_WRAPPER)))
			consider_copy(functions, copies.items[i], &first, &arena);
	}
	bool has_routine = first.line;

	for (size_t i = 0; i < copies.count && !has_routine && seen < MOST_COPIES; i++) {
		if (indexed_copy_at(functions, copies.items[i])->parent != NO_INDEX) {
			consider_copy(functions, copies.items[i], &first, &arena);
			seen++;
		}
	}
	first.line = stated.line ?: first.line;
	return first;
}
