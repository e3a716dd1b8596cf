/*
 * A function's return: a return probe, or where that could kill a program, a probe on each
 * instruction that returns (see site/exits.h).
 */
#include "resolver/base/text.h"
#include "resolver/browse/forwarders.h"
#include "resolver/browse/selection.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/point/finders.h"
#include "resolver/point/name_notes.h"
#include "resolver/site/exits.h"

/* How many routines a note names. */
enum {
	HOSTS_TO_NAME = 64
};

struct returns {
	struct building *building;
	struct arena *arena;
	const char *hazard; /* of any one routine, since an event cannot have both kinds of probe */
	size_t inlined;
	string_vec hosts;
	u32_vec parts; /* that a routine of the function ends by jumping to */
};

static void find_hazard(void *context, struct body *body, struct copy *copy)
{
	struct returns *returns = context;

	if (!returns->hazard && !copy->parent && !copy->is_part)
		returns->hazard = return_probe_hazard(body);
}

/* NULL if the job has failed, or the point is full. */
static struct site *add_site_for(struct building *building, struct body *body, struct spot spot)
{
	size_t count = building->point->sites.count;

	building_add_spot(building, body, &spot);
	return building->point->sites.count > count ? vec_last(&building->point->sites) : NULL;
}

static struct site *add_return_probe(struct building *building, struct body *body)
{
	return add_site_for(building, body,
			    (struct spot){.kind = SPOT_RETURN,
					  .at = {body->symbol->address, 0},
					  .copy = body_routine(body)});
}

static const char *callee_name(const struct body *body, uint64_t address, struct arena *arena)
{
	uint32_t routine = routine_at(&body->debug->functions, address);

	return routine == NO_INDEX
		       ? "a function of another file"
		       : arena_strdup(arena, indexed_copy_name(&body->debug->functions, routine));
}

static const char *obstacle_at(const struct body *body, const struct exit *exit,
			       struct arena *arena)
{
	switch (exit->kind) {
	case EXIT_RETURN:
		return NULL;
	case EXIT_CONDITIONAL:
		return "this returns only on a condition, and a probe would fire either way; calls "
		       "that return here give no event";
	case EXIT_TAIL_CALL:
		return arena_printf(arena,
				    "this is a tail call to %s, which returns in its place; calls "
				    "that leave here give no event",
				    callee_name(body, exit->target, arena));
	case EXIT_COMPUTED:
		return "this jump through a pointer may be a tail call; calls that leave here give "
		       "no event";
	case EXIT_UNDECODED:
		break;
	}
	return "these instructions cannot be decoded; calls that return among them give no event";
}

static bool has_call_to(struct body *body, uint64_t address)
{
	vec_each(node, &body_flow(body)->nodes) {
		if (node->instruction.flow == FLOW_CALL && node->instruction.has_target &&
		    node->instruction.target == address)
			return true;
	}
	return false;
}

/* The rest of a function that GCC has split off returns for all of it. */
static bool follow_into_part(struct returns *returns, struct body *body, const struct exit *exit)
{
	struct functions *functions = &body->debug->functions;
	uint32_t routine =
		exit->kind == EXIT_TAIL_CALL ? routine_at(functions, exit->target) : NO_INDEX;

	if (routine == NO_INDEX || !symbol_has_suffix(routine_symbol(functions, routine), "part") ||
	    indexed_copy_at(functions, routine)->function != body_routine(body)->function ||
	    body_routine(body)->is_part || has_call_to(body, exit->target))
		return false;
	vec_push(returns->arena, &returns->parts, routine);
	return true;
}

static void add_exits(void *context, struct body *body, struct copy *copy)
{
	struct returns *returns = context;
	struct building *building = returns->building;
	struct arena *arena = &building->point->arena;
	exit_vec exits = body_exits(body);
	bool misses_calls = false;

	vec_each(exit, &exits) {
		if (follow_into_part(returns, body, exit))
			continue;
		const char *obstacle = obstacle_at(body, exit, arena);
		/* With a stand-in, it moves back and not on if the instruction is refused. */
		struct site *site = add_site_for(
			building, body,
			(struct spot){.kind = SPOT_EXIT,
				      .at = {exit->address, LAST_VIEW},
				      .stand_in = obstacle ? exit->address
							   : exit_stand_in(body, exit->address),
				      .copy = copy,
				      .is_unsure = obstacle});

		if (site && obstacle)
			site_omit(site, OMISSION_NOT_ITS_LINE, obstacle);
		misses_calls |= site && !site_is_given(site);
	}
	if (!exits.count)
		building_note(building, "%s has no instruction that returns",
			      copy_name(body, copy));
	struct site *site = misses_calls && !copy->is_part && !body->symbol->is_go
				    ? add_return_probe(building, body)
				    : NULL;

	if (site)
		site_omit(
			site, OMISSION_NOT_ITS_LINE,
			"this return probe would see every call, but add it only if you know that "
			"the program survives it");
}

static void add_return(void *context, struct body *body, struct copy *copy)
{
	struct returns *returns = context;
	struct building *building = returns->building;

	if (copy->is_part)
		return;
	if (copy->parent) {
		returns->inlined++;
		vec_push(returns->arena, &returns->hosts, copy_name(body, body_routine(body)));
		return;
	}
	if (returns->hazard)
		add_exits(returns, body, copy);
	else
		add_return_probe(building, body);
	if (debug_has_trait(copy->ref, TRAIT_NEVER_RETURNS))
		building_note(building, "%s never returns, so this never fires",
			      copy_name(body, copy));
	else if (!returns->hazard && building->request->detail == DETAIL_FULL &&
		 may_call_back(body))
		building_note(
			building,
			"if other code throws an exception through this call, as from a C++ "
			"callback, or cancels the thread, a return probe can crash it; with "
			"%%exits among the values, the return instructions are probed instead");
}

static void note_inlined_copies(struct returns *returns)
{
	AUTO_TEXT struct text hosts = {0};

	vec_sort_unique(&returns->hosts, compare_strings);
	for (size_t i = 0; i < MIN(returns->hosts.count, HOSTS_TO_NAME); i++)
		text_printf(&hosts, "%s%s", i ? ", " : "", returns->hosts.items[i]);
	if (returns->hosts.count > HOSTS_TO_NAME)
		text_printf(&hosts, " and %zu more", returns->hosts.count - HOSTS_TO_NAME);
	building_note(returns->building, "a return probe misses %zu inlined cop%s of %s, in: %s",
		      returns->inlined, returns->inlined == 1 ? "y" : "ies",
		      returns->building->request->function, text_string(&hosts));
}

bool find_return(struct building *building, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	struct resolver *resolver = building->resolver;
	struct returns returns = {.building = building, .arena = &arena};
	u32_vec copy_ids = {0};

	if (building->request->wants_exits && resolver->image->kind != IMAGE_PROGRAM)
		return error_fail(error, ENOENT,
				  "%%exits is for programs; a kernel survives a return probe");
	if (!select_copies(resolver, building->request, &copy_ids, &arena, error))
		return false;
	keep_one_copy_for_each_call(resolver, &copy_ids, &arena);
	if (building->request->wants_exits)
		returns.hazard = "%exits is given";
	else if (resolver->image->kind == IMAGE_PROGRAM)
		visit_copies(resolver, &copy_ids, find_hazard, &returns);
	building->point->kind = returns.hazard ? PROBE_INSTRUCTION : PROBE_RETURN;
	visit_copies(resolver, &copy_ids, add_return, &returns);
	vec_sort_unique(&returns.parts, compare_u32);
	visit_copies(resolver, &returns.parts, add_exits, &returns);
	if (returns.hazard)
		building_note(building, "%s, so the return instructions are probed instead",
			      returns.hazard);
	note_name(building, &copy_ids);
	if (returns.inlined)
		note_inlined_copies(&returns);
	else if (!building->point->sites.count && !building->point->notes.count)
		building_note(
			building,
			"only a part that the compiler split off %s is left, and its return is "
			"not the function's",
			building->request->function);
	return true;
}
