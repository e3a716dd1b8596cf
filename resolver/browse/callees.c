/* What a function calls: inlined callees from the index, and the rest from its instructions. */
#include "resolver/base/text.h"
#include "resolver/browse/selection.h"
#include "resolver/image/relocation.h"

struct collector {
	const struct resolver *resolver;
	call_vec *calls;
	struct arena *arena;
	call_site_vec sites; /* of the copy at hand, as its debug info names them */
};

static void add_call(struct collector *collector, const struct copy *copy,
		     const struct source_file *file, uint32_t line, const char *callee,
		     bool is_inlined)
{
	if (file == copy->file && line >= copy->line)
		vec_push(collector->arena, collector->calls,
			 {line - copy->line, callee, is_inlined});
}

static void add_call_at(struct collector *collector, struct body *body, const struct copy *copy,
			uint64_t address, const char *callee)
{
	const struct row *row = body_row_at(body, address);

	if (row)
		add_call(collector, copy, row->file, row->line, callee, false);
}

static bool has_call_site(const struct collector *collector, const struct flow_node *node)
{
	uint64_t length =
		(uint64_t)node->instruction.length * (1U + node->instruction.has_delay_slot);

	vec_each(site, &collector->sites) {
		if (site->address - node->address < length)
			return true;
	}
	return false;
}

/* Debug info names no call sites in unoptimised code, and not all in optimised code. */
static void add_decoded_calls(struct collector *collector, struct body *body,
			      const struct copy *copy)
{
	const struct resolver *resolver = collector->resolver;
	uint64_t padding_end = body_padding_end(body);

	vec_each(node, &body_flow(body)->nodes) {
		const struct instruction *instruction = &node->instruction;

		if (instruction->flow != FLOW_CALL || !node->is_reached ||
		    has_call_site(collector, node) ||
		    (node->address >= body->symbol->address && node->address < padding_end) ||
		    !ranges_hold(&copy->ranges, node->address) ||
		    body_copy_at(body, node->address) != copy)
			continue;
		const struct symbol *symbol =
			instruction->has_target
				? symbol_at(&resolver->image->symbols, instruction->target)
				: NULL;
		uint32_t function =
			symbol && symbol != body->symbol
				? function_of_symbol(&resolver->debug->functions, symbol)
				: NO_INDEX;
		const char *callee =
			function == NO_INDEX ? NULL : resolver_function_name(resolver, function);

		if (!callee && instruction->has_target)
			callee = image_import_at(resolver->image, instruction->target);
		/* Thunks and profiling hooks are the compiler's calls, not the source's. */
		if (callee && strstr(callee, "indirect_thunk"))
			callee = NULL;
		else if (instruction->has_target && (!callee || strstr(callee, "mcount")))
			continue;
		add_call_at(collector, body, copy, node->address, callee);
	}
}

static void collect(void *context, struct body *body, struct copy *copy)
{
	struct collector *collector = context;

	if (!copy_locate(body, copy)->file)
		return;
	for (uint32_t i = 0; i < body->copy_count; i++) {
		if (indexed_copy_at(&body->debug->functions, body->routine + i)->parent !=
		    copy->copy_id)
			continue;
		const struct copy *inner = body_located_copy(body, i);

		if (!inner->is_part)
			add_call(collector, copy, inner->call_file, inner->call_line,
				 copy_name(body, inner), true);
	}
	collector->sites = debug_calls(copy->ref, &body->arena);
	vec_each(site, &collector->sites) {
		const struct row *row = body_row_at(body, site->address);

		/* The call of its own split-off part is on its first line. */
		if (!(row && row->line == copy->line && site->callee &&
		      str_equal(site->callee, copy_name(body, copy))))
			add_call_at(collector, body, copy, site->address, site->callee);
	}
	add_decoded_calls(collector, body, copy);
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left;
	const struct call *b = right;

	if (a->relative_line != b->relative_line)
		return COMPARE(a->relative_line, b->relative_line);
	int order = strcmp(a->callee ? a->callee : "", b->callee ? b->callee : "");

	return order ? order : COMPARE(a->is_inlined, b->is_inlined);
}

bool resolver_calls(struct resolver *resolver, const struct request *request, call_vec *calls,
		    struct arena *arena, struct error *error)
{
	struct collector collector = {.resolver = resolver, .calls = calls, .arena = arena};
	u32_vec copy_ids = {0};

	if (!select_copies(resolver, request, &copy_ids, arena, error))
		return false;
	visit_copies(resolver, &copy_ids, collect, &collector);
	vec_sort_unique(calls, compare_calls);
	return true;
}
