#include "resolver/site/exits.h"

#include "resolver/base/text.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/flow/effects.h"

enum {
	MOST_CALLEES = 32 /* that are looked into, before a routine is taken to call anything */
};

static const struct thunk *thunk_at(const struct image *image, uint64_t address)
{
	const struct symbol *symbol = symbol_at(&image->symbols, address);

	return symbol ? arch_thunk_named(image->arch, symbol->name) : NULL;
}

/* Where the code is the compiler's, the handlers of exceptions are all that no path leads to. */
static bool may_run(const struct flow_node *node)
{
	return node->is_reached || (node->is_decoded && node->instruction.flow == FLOW_RETURN &&
				    !node->instruction.is_conditional);
}

/* Whether the stack is as it was at the entry, as far as the image tells. */
static bool may_have_no_frame(struct body *body, uint64_t address)
{
	struct frame entry;
	struct frame here;

	/* On several architectures, clang's rules ignore an epilogue. */
	if (!body->unit || (!body->unit->is_gcc && !body->symbol->is_go) ||
	    !debuginfo_frame_at(body->debug, body->symbol->address, &entry) ||
	    !debuginfo_frame_at(body->debug, address, &here))
		return true;
	return here.base_register == entry.base_register && here.base_offset == entry.base_offset;
}

static bool find_exit(struct body *body, const struct flow_node *node, struct exit *exit)
{
	const struct instruction *instruction = &node->instruction;
	const struct flow_node *last = node + instruction->has_delay_slot;

	*exit = (struct exit){EXIT_UNDECODED, node->address, instruction->target};
	if (!node->is_decoded)
		return true;
	/* A probe on a predicated instruction fires only when its condition holds. */
	exit->kind = instruction->is_conditional && !instruction->is_predicated ? EXIT_CONDITIONAL
										: EXIT_RETURN;
	if (instruction->flow != FLOW_JUMP)
		return instruction->flow == FLOW_RETURN;
	if (!instruction->has_target) {
		exit->kind = EXIT_COMPUTED;
		return (last > vec_last(&body->flow->nodes) ||
			last->successors.count <= last->falls_through) &&
		       may_have_no_frame(body, node->address);
	}
	if (ranges_hold(&body_routine(body)->ranges, instruction->target))
		return false;
	const struct thunk *thunk = thunk_at(body->image, instruction->target);

	if (!thunk || thunk->kind != THUNK_RETURNS)
		exit->kind = EXIT_TAIL_CALL;
	return true;
}

exit_vec body_exits(struct body *body)
{
	exit_vec exits = {0};
	struct exit exit;

	vec_each(node, &body_flow(body)->nodes) {
		/* What follows a call that never returns may be data. */
		bool follows_call =
			node > body->flow->nodes.items && node[-1].instruction.flow == FLOW_CALL;

		if (may_run(node) && (node->is_decoded || !follows_call) &&
		    find_exit(body, node, &exit))
			vec_push(&body->arena, &exits, exit);
	}
	return exits;
}

uint64_t exit_stand_in(struct body *body, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t index = flow_find(flow, address);
	struct effects between = {0};

	while (rules_caution(body->rules, flow_node(flow, index)->address)) {
		if (index == flow_block_of(flow, index)->first ||
		    flow_node(flow, index - 1)->instruction.flow != FLOW_NEXT)
			return address;
		effects_add(&between, flow, --index);
		if (between.memory ||
		    between.registers >> body->image->arch->result_registers[0] & 1)
			return address;
	}
	return flow_node(flow, index)->address;
}

/* False if it is not a routine of this image, or is one too many. */
static bool add_callee(struct body *body, uint64_t address, u32_vec *routines, struct arena *arena)
{
	uint32_t routine = routine_at(&body->debug->functions, address);

	if (routine == NO_INDEX || thunk_at(body->image, address))
		return false;
	vec_each(known, routines) {
		if (*known == routine)
			return true;
	}
	vec_push(arena, routines, routine);
	return routines->count <= MOST_CALLEES;
}

static bool add_callees(struct body *body, u32_vec *routines, struct arena *arena)
{
	exit_vec exits = body_exits(body);

	vec_each(exit, &exits) {
		if (exit->kind > EXIT_TAIL_CALL ||
		    (exit->kind == EXIT_TAIL_CALL &&
		     !add_callee(body, exit->target, routines, arena)))
			return false;
	}
	vec_each(node, &body_flow(body)->nodes) {
		if (node->instruction.flow == FLOW_CALL &&
		    !(node->instruction.has_target &&
		      add_callee(body, node->instruction.target, routines, arena)))
			return false;
	}
	return true;
}

/* An exception starts in another library, or in an unwinder, which calls through pointers. */
static bool reaches_unknown_code(struct body *body)
{
	u32_vec routines = {0};

	vec_push(&body->arena, &routines, body->routine);
	if (!add_callees(body, &routines, &body->arena))
		return true;
	for (size_t i = 1; i < routines.count; i++) {
		AUTO_BODY struct body callee =
			body_open(body->debug, body->rules, routines.items[i]);

		if ((callee.unit && callee.unit->throws_on_faults) ||
		    !add_callees(&callee, &routines, &body->arena))
			return true;
	}
	return false;
}

static bool uses_return_address(const struct body *body)
{
	static const char *const names[] = {
		"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "swapcontext",
		"vfork",  "dlopen",  "dlmopen",	  "dlsym",	 "dlvsym",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const struct symbol *symbol = symbol_named(&body->image->symbols, names[i]);

		for (; symbol; symbol = symbol_next_namesake(&body->image->symbols, symbol)) {
			if (symbol->address == body->symbol->address)
				return true;
		}
	}
	return str_starts_with(body->symbol->name, "_Unwind_");
}

const char *return_probe_hazard(struct body *body)
{
	const struct image *image = body->image;

	if (image->kind != IMAGE_PROGRAM)
		return NULL;
	if (body->symbol->is_go)
		return "a return probe would crash a Go program when it moves or scans its stack";
	if (uses_return_address(body))
		return "this function works with its own return address, which a return probe "
		       "would replace";
	if (image->stack_use.has_exceptions &&
	    ((body->unit && body->unit->throws_on_faults) || reaches_unknown_code(body)))
		return "a return probe would crash the program when an exception or a panic "
		       "unwinds through the call";
	if (image->stack_use.switches_stacks && reaches_unknown_code(body))
		return "a return probe can crash a program that switches stacks during the call";
	return NULL;
}

bool may_call_back(struct body *body)
{
	return body->image->stack_use.meets_other_code && reaches_unknown_code(body);
}
