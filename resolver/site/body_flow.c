/* A body's flow graph, made from what the debug info knows of its code and its callees. */
#include "resolver/base/text.h"
#include "resolver/flow/effects.h"
#include "resolver/image/relocation.h"
#include "resolver/site/body.h"

/* The compiler calls this one by itself, and knows more of it than its source says. */
#define STACK_CHECK_FAILURE "__stack_chk_fail"

static bool is_declared_not_to_return(const struct functions *functions,
				      const struct symbol *symbol)
{
	uint32_t function = function_of_symbol(functions, symbol);

	if (str_equal(symbol->name, STACK_CHECK_FAILURE))
		return true;
	if (function == NO_INDEX)
		return false;
	struct copy_id_list copies = function_copy_ids(functions, function);

	for (size_t i = 0; i < copies.count; i++) {
		if (indexed_copy_at(functions, copies.items[i])->parent == NO_INDEX &&
		    routine_symbol(functions, copies.items[i]) == symbol)
			return debug_has_trait(indexed_copy_ref(functions, copies.items[i]),
					       TRAIT_NEVER_RETURNS);
	}
	return false;
}

static bool never_returns(void *context, uint64_t callee)
{
	const struct debuginfo *debug = context;
	const struct symbol *symbol = symbol_at(&debug->image->symbols, callee);
	const char *import = image_import_at(debug->image, callee);

	if (import && debug->kernel) {
		debug = debug->kernel;
		symbol = symbol_named(&debug->image->symbols, import);
	} else if (symbol && symbol->address != callee) {
		symbol = NULL;
	}
	if (import && str_equal(import, STACK_CHECK_FAILURE))
		return true;
	if (!symbol)
		return false;
	_Atomic enum returning *known = &debug->returning[symbol - debug->image->symbols.all.items];

	if (*known == RETURNING_UNKNOWN)
		*known = is_declared_not_to_return(&debug->functions, symbol) ? RETURNING_NEVER
									      : RETURNING_PERHAPS;
	return *known == RETURNING_NEVER;
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct range *)left)->start, ((const struct range *)right)->start);
}

const struct flow_graph *body_flow(struct body *body)
{
	if (body->flow)
		return body->flow;
	struct flow_source source = {
		.image = body->image,
		.rules = body->rules,
		.symbol = body->symbol,
		.ranges = indexed_copy_ranges(&body->debug->functions, body->routine, &body->arena),
		.entry = body_routine(body)->entry.address,
		.never_returns = never_returns,
		.context = body->debug,
	};

	vec_sort(&source.ranges, compare_ranges);
	vec_each(row, body_rows(body)) {
		if (!source.starts.count || *vec_last(&source.starts) != row->at.address)
			vec_push(&body->arena, &source.starts, row->at.address);
	}
	return body->flow = flow_build(&source, &body->arena);
}

bool body_keeps_register(struct body *body, uint64_t address, uint64_t dwarf_register)
{
	const struct flow_graph *flow = body_flow(body);
	struct range padding = {body_routine(body)->entry.address, body_padding_end(body)};
	uint32_t node = flow_find(flow, address);

	/* A computed jump may arrive anywhere but in the first instructions. */
	if (node == NO_INDEX || dwarf_register >= 64 ||
	    (flow->has_computed_jump &&
	     address - body->symbol->address > padding.end - body->symbol->address))
		return false;
	if (!body->changed_registers)
		body->changed_registers = flow_changed_registers(flow, padding, &body->arena);
	return !(body->changed_registers[node] >> dwarf_register & 1);
}
