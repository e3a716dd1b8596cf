#include "resolver/site/body.h"

#include "resolver/base/text.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/debuginfo/beginnings.h"

struct body body_open(struct debuginfo *debug, const struct rules *rules, uint32_t routine)
{
	struct body body = {
		.image = debug->image,
		.debug = debug,
		.rules = rules,
		.routine = routine,
		.symbol = routine_symbol(&debug->functions, routine),
		.unit = routine_unit(&debug->functions, routine),
		.copy_count = routine_end(&debug->functions, routine) - routine,
	};

	body.copies = arena_alloc(&body.arena, body.copy_count, sizeof(struct copy *));
	return body;
}

void body_close(struct body *body)
{
	memo_release(&body->block_indexes);
	memo_release(&body->itineraries);
	memo_release(&body->intrusions);
	memo_release(&body->pair_loads);
	memo_release(&body->rivals);
	memo_release(&body->sightings);
	arena_release(&body->arena);
}

/* GCC puts the call of a part where the function is declared. Recursion is called elsewhere. */
static bool is_inlined_part(const struct copy *copy)
{
	if (copy->parent->function != copy->function || copy->ref.unit->language == LANGUAGE_GO)
		return false;
	struct source_position call = debug_called_at(copy->ref);
	struct source_position own = debug_declared_at(copy->ref);

	return call.line == own.line && call.column == own.column;
}

static void read_routine_entry(const struct body *body, struct copy *copy)
{
	const struct symbol *symbol = body->symbol;

	if (!debug_entry(copy->ref, &copy->entry) ||
	    symbol_at(&body->image->symbols, copy->entry.address)->address != symbol->address)
		copy->entry = (struct moment){symbol->address, 0};
}

struct copy *body_copy(struct body *body, uint32_t copy_id)
{
	struct copy **slot = &body->copies[copy_id - body->routine];

	if (*slot)
		return *slot;
	const struct functions *functions = &body->debug->functions;
	uint32_t parent = indexed_copy_at(functions, copy_id)->parent;
	struct debug_ref ref = indexed_copy_ref(functions, copy_id);
	struct copy *copy = *slot = arena_new(&body->arena, struct copy);

	*copy = (struct copy){
		.copy_id = copy_id,
		.function = indexed_copy_at(functions, copy_id)->function,
		.ref = ref,
		.scope.ref = ref,
		.ranges = indexed_copy_ranges(functions, copy_id, &body->arena),
		.whole = copy,
	};
	if (parent == NO_INDEX) {
		read_routine_entry(body, copy);
		copy->is_part = symbol_has_suffix(body->symbol, "part");
		return copy;
	}
	copy->parent = body_copy(body, parent);
	debug_entry(copy->ref, &copy->entry);
	copy->is_part = is_inlined_part(copy);
	if (copy->is_part)
		copy->whole = copy->parent->whole;
	return copy;
}

struct copy *copy_locate(struct body *body, struct copy *copy)
{
	if (copy->is_located)
		return copy;
	copy->is_located = true;
	if (copy->parent)
		copy_locate(body, copy->parent);
	if (copy->ref.unit) {
		struct source_position own =
			indexed_copy_beginning(&body->debug->functions, copy->copy_id);
		struct source_position call = debug_called_at(copy->ref);

		copy->file = own.file;
		copy->line = own.line;
		copy->column = own.column;
		copy->call_file = call.file;
		copy->call_line = call.line;
	} else if (body_rows(body)->count) {
		/* Assembly starts at its first instruction. */
		copy->file = body->rows.items[0].file;
		copy->line = body->rows.items[0].line;
	}
	return copy;
}

const char *copy_name(const struct body *body, const struct copy *copy)
{
	return indexed_copy_name(&body->debug->functions, copy->copy_id);
}

bool copy_has_lines(struct body *body, struct copy *copy)
{
	return copy == copy->whole && copy_locate(body, copy)->file && copy->line &&
	       copy->line < MAX_LINES;
}

bool copy_is_unoptimised(const struct copy *copy)
{
	return debug_has_trait(copy->ref, TRAIT_PARAMETERS_IN_FRAME);
}

struct scope *copy_origin_scope(struct body *body, struct copy *copy)
{
	struct debug_ref origin = debug_origin(copy->ref);
	struct scope *scope = &copy->scope;

	if (!debug_ref_equal(origin, copy->ref)) {
		scope = arena_new(&body->arena, struct scope);
		scope->ref = origin;
	}
	return scope_read(scope, &body->arena);
}

struct copy_search {
	uint64_t address;
	uint32_t innermost;
};

static void consider_copy(void *context, const struct indexed_range *found)
{
	struct copy_search *search = context;

	if (range_has(found->range, search->address))
		search->innermost = MAX(search->innermost, found->number);
}

struct copy *body_copy_at(struct body *body, uint64_t address)
{
	struct copy_search search = {address, body->routine};

	if (!body->inlined_ranges.count) {
		for (uint32_t id = body->routine + 1; id < body->routine + body->copy_count; id++) {
			vec_each(range, &body_copy(body, id)->ranges)
				vec_push(&body->arena, &body->inlined_ranges,
					 {*range, .number = id});
		}
		range_index_seal(&body->inlined_ranges);
	}
	range_index_visit(&body->inlined_ranges, address, consider_copy, &search);
	return body_copy(body, search.innermost);
}

static int compare_rows(const void *left, const void *right)
{
	return moment_compare(((const struct row *)left)->at, ((const struct row *)right)->at);
}

const row_vec *body_rows(struct body *body)
{
	if (body->has_rows || !body->unit)
		return &body->rows;
	body->has_rows = true;
	vec_each(range, &body_routine(body)->ranges)
		body->unit->reader->rows(body->unit, *range, &body->rows, &body->arena);
	vec_sort(&body->rows, compare_rows);
	if (body->unit->is_gcc && !body->unit->is_unoptimised) {
		vec_each(row, &body->rows)
			body->has_markers |= !row->is_statement;
	}
	return &body->rows;
}

size_t body_row_from(struct body *body, struct moment moment)
{
	const row_vec *rows = body_rows(body);

	return partition_point(rows->items, rows->count, row, moment_compare(row->at, moment) < 0);
}

const struct row *body_row_at(struct body *body, uint64_t address)
{
	size_t after = body_row_from(body, (struct moment){address, LAST_VIEW});

	return after ? &body->rows.items[after - 1] : NULL;
}

static uint64_t find_padding_end(struct body *body)
{
	const struct image *image = body->image;
	struct code code = image_code(image, body->symbol);
	size_t offset = (size_t)(body_routine(body)->entry.address - code.address);

	if (image->arch->local_entry)
		offset = MAX(offset, image->arch->local_entry(body->symbol->other));
	if (image->arch->entry_padding && offset < code.size)
		offset += image->arch->entry_padding(&code, offset);
	return code.address + offset;
}

uint64_t body_padding_end(struct body *body)
{
	if (!body->padding_end)
		body->padding_end = find_padding_end(body);
	return body->padding_end;
}
