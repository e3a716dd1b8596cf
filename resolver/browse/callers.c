/*
 * Inlined calls are in the index of copies. For the others, all code is decoded once, and each call
 * or jump to another function is kept. Only the routines that have one are then looked at closely.
 */
#include "resolver/browse/callers.h"

#include "resolver/base/job.h"
#include "resolver/base/pool.h"
#include "resolver/base/str.h"
#include "resolver/browse/selection.h"
#include "resolver/debuginfo/addresses.h"

enum {
	SYMBOLS_IN_SHARE = 256,
	USES_IN_SHARE = 32,
};

struct call_edge {
	uint32_t callee;  /* a function */
	uint32_t symbol;  /* that is called; NO_INDEX if only the debug info tells of the call */
	uint64_t address; /* in the calling instruction */
};
typedef VEC(struct call_edge) call_edge_vec;

struct indexing {
	struct resolver *resolver;
	call_edge_vec edges[MAX_WORKERS];
};

/* A call, or a copy that was inlined. */
struct use {
	uint32_t routine;
	uint32_t copy_id; /* NO_INDEX for a call */
	uint64_t address;
};

struct collecting {
	struct resolver *resolver;
	VEC(struct use) uses;
	struct caller *callers; /* for each use; without a function if it has no line */
};

static void add_edge(const struct resolver *resolver, const struct symbol *from, uint64_t address,
		     const struct instruction *instruction, call_edge_vec *edges)
{
	const struct symbols *symbols = &resolver->image->symbols;
	const struct functions *functions = &resolver->debug->functions;
	const struct symbol *to = symbol_at(symbols, instruction->target);
	uint32_t callee = to ? function_of_symbol(functions, to) : NO_INDEX;

	if (callee == NO_INDEX || symbol_has_suffix(to, "cold") || symbol_has_suffix(to, "part") ||
	    (instruction->flow == FLOW_JUMP && callee == function_of_symbol(functions, from)))
		return;
	size_t (*local_entry)(uint8_t) = resolver->image->arch->local_entry;
	uint64_t offset = instruction->target - to->address;

	if (!offset || (local_entry && offset == local_entry(to->other)))
		vec_push(NULL, edges, {callee, (uint32_t)(to - symbols->all.items), address});
}

static void decode_symbol(const struct resolver *resolver, const struct symbol *symbol,
			  call_edge_vec *edges)
{
	const struct arch *arch = resolver->image->arch;
	struct code code = image_code(resolver->image, symbol);
	struct instruction instruction;

	for (size_t offset = 0; offset < code.size; offset += instruction.length) {
		/* What is no instruction is data, and more code may follow. */
		if (!arch->decode(&code, offset, &instruction)) {
			instruction.length = 1;
			continue;
		}
		code.known_boundary = offset;
		if (instruction.has_target && (instruction.flow == FLOW_CALL ||
					       (instruction.flow == FLOW_JUMP &&
						instruction.target - code.address >= code.size)))
			add_edge(resolver, symbol, code.address + offset, &instruction, edges);
	}
}

static void decode_share(void *context, size_t share, size_t worker)
{
	struct indexing *indexing = context;
	const struct symbols *symbols = &indexing->resolver->image->symbols;
	size_t end = MIN((share + 1) * SYMBOLS_IN_SHARE, symbols->code.count);

	for (size_t i = share * SYMBOLS_IN_SHARE; i < end && !job_has_failed(); i++) {
		if (!i || code_symbol(symbols, i - 1)->address != code_symbol(symbols, i)->address)
			decode_symbol(indexing->resolver, code_symbol(symbols, i),
				      &indexing->edges[worker]);
	}
}

/* A program calls even its own functions through stubs, which hide them from the decoder. */
static void add_named_calls(const struct resolver *resolver, call_edge_vec *edges)
{
	const struct functions *functions = &resolver->debug->functions;

	for (uint32_t i = 0; i < functions->copies.count && !job_has_failed(); i++) {
		AUTO_ARENA struct arena arena = {0};
		call_site_vec sites = debug_calls(indexed_copy_ref(functions, i), &arena);

		vec_each(site, &sites) {
			uint32_t callee = site->callee
						  ? resolver_function_named(resolver, site->callee)
						  : NO_INDEX;

			/* A call of itself may be one of a part that was split off. */
			if (callee != NO_INDEX && callee != indexed_copy_at(functions, i)->function)
				vec_push(NULL, edges, {callee, NO_INDEX, site->address});
		}
	}
}

static void *index_calls(void *context)
{
	struct resolver *resolver = context;
	const struct image *image = resolver->image;
	struct indexing indexing = {resolver, {{0}}};
	call_edge_vec all = {0};

	if (image->arch->decode)
		pool_run((image->symbols.code.count + SYMBOLS_IN_SHARE - 1) / SYMBOLS_IN_SHARE,
			 decode_share, &indexing);
	if (image->kind != IMAGE_KERNEL || !image->arch->decode)
		add_named_calls(resolver, &all);
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		vec_each(edge, &indexing.edges[i])
			vec_push(NULL, &all, *edge);
		free(indexing.edges[i].items);
	}
	if (!job_has_failed())
		return vec_seal(&all);
	free(all.items);
	return NULL;
}

static bool is_selected(const struct functions *functions, const u32_vec *copy_ids, uint32_t symbol)
{
	vec_each(copy_id, copy_ids) {
		const struct indexed_copy *copy = indexed_copy_at(functions, *copy_id);

		if (copy->parent == NO_INDEX && copy->symbol == symbol)
			return true;
	}
	return false;
}

static int compare_uses(const void *left, const void *right)
{
	return COMPARE(((const struct use *)left)->routine, ((const struct use *)right)->routine);
}

static void find_uses(struct collecting *collecting, const struct request *request,
		      const u32_vec *copy_ids, const call_edge_vec *edges, struct arena *arena)
{
	struct functions *functions = &collecting->resolver->debug->functions;
	uint32_t function = indexed_copy_at(functions, copy_ids->items[0])->function;

	vec_each(copy_id, copy_ids) {
		if (indexed_copy_at(functions, *copy_id)->parent != NO_INDEX)
			vec_push(arena, &collecting->uses,
				 {indexed_copy_routine(functions, *copy_id), *copy_id, 0});
	}
	vec_each(edge, edges) {
		if (edge->callee != function ||
		    (request->file && !is_selected(functions, copy_ids, edge->symbol)))
			continue;
		uint32_t routine = routine_at(functions, edge->address);

		if (routine != NO_INDEX)
			vec_push(arena, &collecting->uses, {routine, NO_INDEX, edge->address});
	}
	vec_sort(&collecting->uses, compare_uses);
}

static struct caller caller_of(struct body *body, const struct use *use)
{
	bool is_inlined = use->copy_id != NO_INDEX;
	const struct copy *inlined =
		is_inlined ? copy_locate(body, body_copy(body, use->copy_id)) : NULL;
	const struct row *row = inlined ? NULL : body_row_at(body, use->address);
	const struct copy *copy =
		copy_locate(body, inlined ? inlined->parent : body_copy_at(body, use->address));
	const struct source_file *file = inlined ? inlined->call_file : row ? row->file : NULL;
	uint32_t line = inlined ? inlined->call_line : row ? row->line : 0;

	if (inlined && inlined->is_part)
		return (struct caller){0};
	return (struct caller){copy_name(body, copy),
			       file && file == copy->file && line >= copy->line ? line - copy->line
										: NO_INDEX,
			       is_inlined};
}

static void collect_share(void *context, size_t share, size_t worker)
{
	const struct collecting *collecting = context;
	const struct use *uses = collecting->uses.items;
	size_t end = MIN((share + 1) * USES_IN_SHARE, collecting->uses.count);

	(void)worker;
	for (size_t i = share * USES_IN_SHARE; i < end && !job_has_failed();) {
		AUTO_BODY struct body body = body_open(
			collecting->resolver->debug, collecting->resolver->rules, uses[i].routine);

		for (; i < end && uses[i].routine == body.routine; i++)
			collecting->callers[i] = caller_of(&body, &uses[i]);
	}
}

static int compare_callers(const void *left, const void *right)
{
	const struct caller *a = left;
	const struct caller *b = right;

	return strcmp(a->function, b->function)
		       ?: COMPARE(a->relative_line, b->relative_line)
				  ?: COMPARE(a->is_inlined, b->is_inlined);
}

bool resolver_callers(struct resolver *resolver, const struct request *request, caller_vec *callers,
		      struct arena *arena, struct error *error)
{
	struct collecting collecting = {.resolver = resolver};
	u32_vec copy_ids = {0};

	if (!select_copies(resolver, request, &copy_ids, arena, error))
		return false;
	const call_edge_vec *edges = lazy_get(&resolver->call_edges, index_calls, resolver);

	if (!edges)
		return job_check(error);
	find_uses(&collecting, request, &copy_ids, edges, arena);
	collecting.callers = arena_alloc(arena, collecting.uses.count + 1, sizeof(struct caller));
	pool_run((collecting.uses.count + USES_IN_SHARE - 1) / USES_IN_SHARE, collect_share,
		 &collecting);
	for (size_t i = 0; i < collecting.uses.count; i++) {
		if (collecting.callers[i].function)
			vec_push(arena, callers, collecting.callers[i]);
	}
	vec_sort_unique(callers, compare_callers);
	return job_check(error);
}
