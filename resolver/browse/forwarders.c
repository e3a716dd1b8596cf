#include "resolver/browse/forwarders.h"

#include "resolver/base/text.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/image/mangling.h"
#include "resolver/site/exits.h"

static const char *variant_name(const struct functions *functions, uint32_t copy_id)
{
	const char *name = debug_linkage_name(indexed_copy_ref(functions, copy_id));

	if (!name && indexed_copy_at(functions, copy_id)->parent == NO_INDEX)
		return routine_symbol(functions, copy_id)->name;
	return name ?: "";
}

/* A destructor may also delete another object of its class, but that goes down in rank. */
static bool is_inner_variant(const struct functions *functions, uint32_t inner, uint32_t outer)
{
	const char *inner_name = variant_name(functions, inner);
	const char *outer_name = variant_name(functions, outer);
	unsigned rank = name_variant_rank(outer_name);
	AUTO_ARENA struct arena arena = {0};

	return rank && name_variant_rank(inner_name) > rank &&
	       str_equal(name_demangled(inner_name, &arena) ?: inner_name,
			 name_demangled(outer_name, &arena) ?: outer_name);
}

static bool is_among(const u32_vec *sorted, uint32_t copy_id)
{
	size_t at = partition_point(sorted->items, sorted->count, id, *id < copy_id);

	return at < sorted->count && sorted->items[at] == copy_id;
}

static bool passes_calls_on(struct resolver *resolver, uint32_t routine, const u32_vec *sorted)
{
	struct functions *functions = &resolver->debug->functions;
	bool is_go = routine_symbol(functions, routine)->is_go;

	if (!is_go && !name_variant_rank(variant_name(functions, routine)))
		return false;
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);

	vec_each(node, &body_flow(&body)->nodes) {
		uint32_t callee = node->instruction.has_target
					  ? routine_at(functions, node->instruction.target)
					  : NO_INDEX;

		if (callee == routine || !is_among(sorted, callee))
			continue;
		if (is_go ? indexed_copy_at(functions, callee)->function ==
				    indexed_copy_at(functions, routine)->function
			  : is_inner_variant(functions, callee, routine))
			return true;
	}
	return false;
}

static bool is_inlined_into_forwarder(const struct functions *functions, uint32_t copy_id,
				      const u32_vec *sorted)
{
	const struct indexed_copy *copy = indexed_copy_at(functions, copy_id);

	return is_among(sorted, copy->parent) &&
	       indexed_copy_at(functions, copy->parent)->function == copy->function &&
	       (debug_has_trait(indexed_copy_ref(functions, copy->parent), TRAIT_WRAPPER) ||
		is_inner_variant(functions, copy_id, copy->parent));
}

/* A thunk that has its own copy of its method's code, of which the debug info does not tell. */
struct whole_thunk {
	uint32_t method, routine;
};

typedef VEC(struct whole_thunk) thunk_vec; /* by method */

static int compare_thunks(const void *left, const void *right)
{
	const struct whole_thunk *a = left;
	const struct whole_thunk *b = right;

	return COMPARE(a->method, b->method) ?: COMPARE(a->routine, b->routine);
}

/* It may go there through the linker's table, where its target shows no routine. */
static bool may_go_to(struct resolver *resolver, uint32_t thunk, uint32_t method)
{
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, thunk);
	exit_vec exits = body_exits(&body);
	bool returns = false;

	vec_each(node, &body_flow(&body)->nodes) {
		if (node->instruction.has_target &&
		    routine_at(&resolver->debug->functions, node->instruction.target) == method)
			return true;
	}
	vec_each(exit, &exits)
		returns |= exit->kind == EXIT_RETURN;
	return !returns;
}

static void *find_whole_thunks(void *context)
{
	struct resolver *resolver = context;
	struct functions *functions = &resolver->debug->functions;
	AUTO_ARENA struct arena arena = {0};
	thunk_vec thunks = {0};

	vec_each(symbol, &resolver->image->symbols.all) {
		const char *name = name_of_thunks_method(symbol->name, &arena);
		const struct symbol *method =
			name ? symbol_named(&resolver->image->symbols, name) : NULL;

		if (!method)
			continue;
		struct whole_thunk thunk = {routine_at(functions, method->address),
					    routine_at(functions, symbol->address)};

		if (thunk.method != NO_INDEX && thunk.routine != NO_INDEX &&
		    thunk.method != thunk.routine &&
		    indexed_copy_at(functions, thunk.routine)->unit == NO_INDEX &&
		    !may_go_to(resolver, thunk.routine, thunk.method))
			vec_push(NULL, &thunks, thunk);
	}
	vec_sort_unique(&thunks, compare_thunks);
	return vec_seal(&thunks);
}

static void add_whole_thunks(struct resolver *resolver, const u32_vec *sorted, u32_vec *copy_ids,
			     struct arena *arena)
{
	const thunk_vec *thunks = lazy_get(&resolver->whole_thunks, find_whole_thunks, resolver);

	vec_each(id, sorted) {
		for (size_t i = partition_point(thunks->items, thunks->count, thunk,
						thunk->method < *id);
		     i < thunks->count && thunks->items[i].method == *id; i++) {
			if (!is_among(sorted, thunks->items[i].routine))
				vec_push(arena, copy_ids, thunks->items[i].routine);
		}
	}
}

void keep_one_copy_for_each_call(struct resolver *resolver, u32_vec *copy_ids, struct arena *arena)
{
	const struct functions *functions = &resolver->debug->functions;
	size_t kept = 0;

	if (resolver->image->kind != IMAGE_PROGRAM || !copy_ids->count)
		return;
	u32_vec sorted = {arena_copy(arena, copy_ids->items, copy_ids->count, sizeof(uint32_t)),
			  copy_ids->count, copy_ids->count};

	vec_sort(&sorted, compare_u32);
	vec_each(id, copy_ids) {
		if (sorted.count == 1 ||
		    !(indexed_copy_at(functions, *id)->parent == NO_INDEX
			      ? passes_calls_on(resolver, *id, &sorted)
			      : is_inlined_into_forwarder(functions, *id, &sorted)))
			copy_ids->items[kept++] = *id;
	}
	copy_ids->count = kept;
	add_whole_thunks(resolver, &sorted, copy_ids, arena);
}
