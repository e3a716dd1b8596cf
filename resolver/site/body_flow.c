/* A body's flow graph, made from what the debug info knows of its code and its callees. */
#include "resolver/base/text.h"
#include "resolver/flow/effects.h"
#include "resolver/site/body.h"

static bool never_returns(void *context, uint64_t callee)
{
	struct resolver *resolver = context;
	const struct symbol *symbol = symbol_at(&resolver->image->symbols, callee);
	const char *import = image_import_at(resolver->image, callee);

	if (import && resolver->kernel) {
		resolver = resolver->kernel;
		symbol = symbol_named(&resolver->image->symbols, import);
	} else if (symbol && symbol->address != callee) {
		symbol = NULL;
	}
	/* The compiler calls this one by itself, and knows more of it than its source says. */
	if (equal(import ? import : symbol ? symbol->name : "", "__stack_chk_fail"))
		return true;
	uint32_t function = symbol ? resolver_function_of_symbol(resolver, symbol) : NO_INDEX;

	if (function == NO_INDEX)
		return false;
	struct instance_list copies = function_instances(&resolver->functions, function);

	for (size_t i = 0; i < copies.count; i++) {
		const struct instance *copy = instance_at(&resolver->functions, copies.items[i]);

		if (copy->parent == NO_INDEX &&
		    host_symbol(&resolver->functions, copies.items[i]) == symbol)
			return die_inherited_number(
				instance_die(&resolver->functions, copies.items[i]), DW_AT_noreturn,
				false);
	}
	return false;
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
		.image = body->resolver->image,
		.rules = body->resolver->rules,
		.symbol = body->symbol,
		.ranges = instance_ranges(&body->resolver->functions, body->host, &body->arena),
		.entry = body_host(body)->entry.address,
		.never_returns = never_returns,
		.context = body->resolver,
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
	struct range padding = {body_host(body)->entry.address, body_padding_end(body)};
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
