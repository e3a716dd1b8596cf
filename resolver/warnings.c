#include "resolver/warnings.h"

#include "resolver/base/text.h"
#include "resolver/flow/walk.h"

static const char *merge_warning(struct body *body, const struct spot *spot, struct arena *arena)
{
	u32_vec lines = merged_from(body, spot);
	AUTO_TEXT struct text list = {0};

	if (!lines.count)
		return NULL;
	vec_each(line, &lines)
		text_printf(&list, "%s%u", line == lines.items ? "" : ", ",
			    *line - spot->copy->line);
	return arena_printf(
		arena,
		"line %u seems to be merged with equal statements: its code is reached from "
		"lines %s, so it also fires when one of those statements runs",
		spot->line - spot->copy->line, text_string(&list));
}

/* Whether the copy's own code jumps back to the instruction at its entry. */
static bool begins_with_loop(struct body *body, const struct copy *copy, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t entry = flow_find(flow, address);

	if (entry == NO_INDEX || (copy->parent && !ranges_hold(&copy->ranges, address)))
		return false;
	AUTO_WALK struct walk walk = walk_start(flow);

	walk_add_successors(&walk, entry);
	for (uint32_t node; walk_next(&walk, &node);) {
		if (node == entry)
			return true;
		if (ranges_hold(&copy->ranges, flow->nodes.items[node].address))
			walk_add_successors(&walk, node);
	}
	return false;
}

void add_warnings(struct body *body, const struct spot *spot, struct site *site,
		  struct arena *arena)
{
	bool is_entry = spot->kind == SPOT_ENTRY || spot->kind == SPOT_RETURN;
	const char *warnings[] = {
		merge_warning(body, spot, arena),
		spot->is_unmarked && !spot->is_displaced
			? "no statement begins on this line, so the site is its first "
			  "instruction, which the compiler may have moved"
			: NULL,
		spot->may_repeat ? "one pass over the line may fire both another site and this one"
				 : NULL,
		is_entry && begins_with_loop(body, spot->copy, site->address)
			? "the function begins with a loop, so this fires in each round, and only "
			  "the first has the values that it was called with"
			: NULL,
		site->is_given ? rules_caution(body->resolver->rules, site->address) : NULL,
		site->verdict.kind == VERDICT_BOOT_ONLY
			? rules_runs_before_tracing(body->resolver->rules, body->symbol->address,
						    arena)
			: NULL,
	};

	for (size_t i = 0; i < COUNT_OF(warnings); i++) {
		if (warnings[i])
			vec_push(arena, &site->warnings, warnings[i]);
	}
}
