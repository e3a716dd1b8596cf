#include "resolver/browse/folding.h"

#include "resolver/base/text.h"
#include "resolver/image/mangling.h"

/* In bytes, with a frame and a profiling call. */
enum {
	LARGEST_WRAPPER = 80
};

struct wrapper {
	uint64_t target;
	const struct symbol *symbol;
};

typedef VEC(struct wrapper) wrapper_vec; /* by target */

/* The one function that a routine calls or jumps to, if it takes no branch; else 0. */
static uint64_t only_target(struct resolver *resolver, uint32_t routine)
{
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);
	uint64_t padding_end = body_padding_end(&body);
	uint64_t target = 0;

	vec_each(node, &body_flow(&body)->nodes) {
		if (!node->is_reached || node->address < padding_end)
			continue;
		if (flow_branches(node))
			return 0;
		const struct symbol *callee =
			node->instruction.has_target
				? symbol_at(&resolver->image->symbols, node->instruction.target)
				: NULL;

		if (!callee || strstr(callee->name, "mcount") ||
		    strstr(callee->name, "return_thunk"))
			continue;
		if (target)
			return 0;
		target = callee->address;
	}
	return target;
}

static int compare_wrappers(const void *left, const void *right)
{
	return COMPARE(((const struct wrapper *)left)->target,
		       ((const struct wrapper *)right)->target);
}

/* GCC writes no debug info for a wrapper's code. */
static void *find_wrappers(void *context)
{
	struct resolver *resolver = context;
	const struct functions *functions = &resolver->debug->functions;
	wrapper_vec wrappers = {0};

	for (uint32_t routine = 0; routine < functions->copies.count; routine++) {
		if (indexed_copy_at(functions, routine)->unit != NO_INDEX)
			continue;
		const struct symbol *symbol = routine_symbol(functions, routine);
		uint64_t target = symbol->size && symbol->size <= LARGEST_WRAPPER
					  ? only_target(resolver, routine)
					  : 0;

		if (target)
			vec_push(NULL, &wrappers, {target, symbol});
	}
	vec_sort(&wrappers, compare_wrappers);
	return vec_seal(&wrappers);
}

static struct debug_ref codeless_function(struct body *body, const char *name)
{
	bool is_ambiguous;

	return global_named(debuginfo_globals(body->debug), GLOBAL_CODELESS, name, body->unit,
			    &is_ambiguous);
}

static size_t count_parameters(struct debug_ref function, struct arena *arena)
{
	struct scope scope = {.ref = debug_origin(function)};
	size_t count = 0;

	scope_read(&scope, arena);
	vec_each(variable, &scope.variables)
		count += variable->is_parameter;
	return count;
}

/* A name that the source gives on purpose, as an `alias`, has no function of its own. */
static void add_aliases(struct resolver *resolver, struct body *body, string_vec *names)
{
	const struct symbols *symbols = &resolver->image->symbols;
	uint32_t own = body_routine(body)->function;

	for (size_t i = symbols_code_from(symbols, body->symbol->address);
	     i < symbols->code.count && code_symbol(symbols, i)->address == body->symbol->address;
	     i++) {
		const struct symbol *alias = code_symbol(symbols, i);
		const char *full = name_demangled(alias->name, &body->arena);

		if (full &&
		    !str_equal(full, name_demangled(debug_linkage_name(body_routine(body)->ref)
							    ?: body->symbol->name,
						    &body->arena)
					     ?: full))
			vec_push(&body->arena, names, full);
		if (full || alias->is_go)
			continue;
		const char *name =
			arena_strndup(&body->arena, alias->name, strcspn(alias->name, "."));
		uint32_t function = resolver_function_named(resolver, name);

		if (symbol_is_routine(alias) && function != own &&
		    (function != NO_INDEX || codeless_function(body, name).unit))
			vec_push(&body->arena, names, name);
	}
}

/* One that was folded into some other function may hold an inlined copy of that instead. */
static void add_wrappers(struct resolver *resolver, struct body *body, string_vec *names)
{
	const wrapper_vec *wrappers = lazy_get(&resolver->wrappers, find_wrappers, resolver);
	uint64_t address = body->symbol->address;
	struct debug_ref own = body_routine(body)->ref;

	for (size_t i = partition_point(wrappers->items, wrappers->count, wrapper,
					wrapper->target < address);
	     i < wrappers->count && wrappers->items[i].target == address; i++) {
		const char *name = wrappers->items[i].symbol->name;
		struct debug_ref function = codeless_function(body, name);

		if (function.unit && function.unit == own.unit &&
		    count_parameters(function, &body->arena) == count_parameters(own, &body->arena))
			vec_push(&body->arena, names, name);
	}
}

const string_vec *routine_folded_functions(struct resolver *resolver, struct body *body)
{
	if (body->folded)
		return body->folded;
	body->folded = arena_new(&body->arena, string_vec);
	if (body_routine(body)->ref.unit && body->unit->language != LANGUAGE_ASSEMBLY) {
		add_aliases(resolver, body, body->folded);
		add_wrappers(resolver, body, body->folded);
		vec_sort_unique(body->folded, compare_strings);
	}
	return body->folded;
}
