#include "resolver/point/remarks.h"

#include "resolver/base/text.h"
#include "resolver/browse/folding.h"
#include "resolver/flow/walk.h"

/* What was inlined into the routine runs in the other functions too, so its events are true. */
static const char *folding_warning(struct resolver *resolver, struct body *body,
				   const struct spot *spot, struct arena *arena)
{
	enum {
		MOST_NAMES = 8
	};
	AUTO_TEXT struct text list = {0};

	if (spot->copy->whole->parent || !routine_folded_functions(resolver, body)->count)
		return NULL;
	const string_vec *names = routine_folded_functions(resolver, body);

	for (size_t i = 0; i < MIN(names->count, MOST_NAMES); i++)
		text_printf(&list, "%s%s", i ? ", " : "", names->items[i]);
	if (names->count > MOST_NAMES)
		text_printf(&list, " and %zu more", names->count - MOST_NAMES);
	return arena_printf(arena,
			    "this code of %s is also that of %s, which was identical and "
			    "is not kept apart, so a probe here fires for those calls too",
			    copy_name(body, spot->copy), text_string(&list));
}

/* Whether the copy's own code jumps back to the instruction at its entry. */
static bool begins_with_loop(struct body *body, const struct copy *copy, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t entry = flow_find(flow, address);

	/* A panic's call seems to run on into the retry of Go's stack check. */
	if (body->symbol->is_go && !copy->parent && address != copy->entry.address)
		return false;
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

void add_warnings(struct resolver *resolver, struct body *body, const struct spot *spot,
		  struct site *site, struct arena *arena)
{
	bool is_entry = spot->kind == SPOT_ENTRY || spot->kind == SPOT_RETURN;
	const struct remark warnings[] = {
		{.code = REMARK_MAY_MISLEAD,
		 .sentence = folding_warning(resolver, body, spot, arena)},
		{.sentence = spot->is_unmarked && !spot->flaw
				     ? "no statement is marked as beginning on this line, so the "
				       "site is inferred from its instructions, which the compiler "
				       "may have moved or merged"
				     : NULL},
		{.sentence =
			 spot->may_repeat
				 ? "one pass over the line may fire both another site and this one"
				 : NULL},
		{.sentence =
			 is_entry && !spot->stand_in &&
					 begins_with_loop(body, spot->copy, site->address)
				 ? "the function begins with a loop, so this fires in each round, "
				   "and only the first has the values that it was called with"
				 : NULL},
		{.sentence = site_is_given_at_boot(site) ? rules_caution(body->rules, site->address)
							 : NULL},
		{.code = REMARK_TOO_EARLY,
		 .sentence = site->verdict.kind == VERDICT_BOOT_ONLY
				     ? rules_runs_before_tracing(body->rules, body->symbol->address,
								 arena)
				     : NULL},
	};

	for (size_t i = 0; i < COUNT_OF(warnings); i++) {
		if (warnings[i].sentence)
			vec_push(arena, &site->warnings, warnings[i]);
	}
}
