/* The point from whose events each call of a function can be followed: see resolver/path/. */
#include "resolver/point/find_path.h"

#include "resolver/base/job.h"
#include "resolver/base/str.h"
#include "resolver/browse/selection.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/path/gauges.h"
#include "resolver/path/waypoints.h"
#include "resolver/point/finders.h"
#include "resolver/point/omissions.h"
#include "resolver/site/positions.h"

enum {
	MOST_ROUTINES = 64, /* that an inlined function is followed in */
	MOST_PATHS = 10000, /* in one request; they have over 100,000 probes */
};

static bool is_given(const void *context, struct site *site, struct arena *arena)
{
	omit_by_target(context, site, arena);
	return site_is_given_at_boot(site);
}

uint32_t resolver_routine_at(struct resolver *resolver, uint64_t address)
{
	return routine_at(&resolver->debug->functions, address);
}

const struct symbol *resolver_routine_symbol(const struct resolver *resolver, uint32_t routine)
{
	const struct functions *functions = &resolver->debug->functions;

	return routine < functions->copies.count &&
			       indexed_copy_at(functions, routine)->parent == NO_INDEX
		       ? routine_symbol(functions, routine)
		       : NULL;
}

const char *resolver_routine_function(const struct resolver *resolver, uint32_t routine)
{
	return indexed_copy_name(&resolver->debug->functions, routine);
}

struct chart *resolver_bare_chart(struct resolver *resolver, uint32_t routine)
{
	return resolver_routine_symbol(resolver, routine)
		       ? chart_create(resolver->debug, resolver->rules, resolver->options.dialect,
				      routine)
		       : NULL;
}

struct chart *resolver_chart(struct resolver *resolver, uint32_t routine)
{
	struct chart *chart = resolver_bare_chart(resolver, routine);

	if (chart)
		waypoints_choose(chart, is_given, &resolver->options);
	return chart;
}

static void keep_strings(struct site *site, struct arena *arena)
{
	const char **strings[] = {&site->place.base, &site->verdict.reason,
				  &site->omission.sentence, &site->moved_from.base,
				  &site->moved_because};

	for (size_t i = 0; i < COUNT_OF(strings); i++) {
		if (*strings[i])
			*strings[i] = arena_strdup(arena, *strings[i]);
	}
}

static void add_waypoint(struct building *building, struct chart *chart, uint32_t number,
			 const char *function)
{
	struct arena *arena = &building->point->arena;
	const struct waypoint *waypoint = &chart->waypoints.items[number];
	struct site site = waypoint->site;

	keep_strings(&site, arena);
	site.function = function;
	site.kind = number == RETURN_WAYPOINT ? PROBE_RETURN : PROBE_INSTRUCTION;
	site.waypoint = (struct waypoint_name){chart->body.routine, chart->digest, number};
	if (rules_abilities(chart->body.rules)->immediates) {
		struct fetch fetch = {FETCH_SIGNED, .number = number};

		vec_push(arena, &site.fields,
			 {.name = WAYPOINT_FIELD,
			  .expression = "the number of the probe",
			  .fetch = arena_copy(arena, &fetch, 1, sizeof(fetch)),
			  .cast = {CAST_UNSIGNED, .bits = 32}});
	}
	field_vec gauges = gauges_fields(chart, waypoint, arena);

	vec_each(field, &gauges)
		vec_push(arena, &site.fields, *field);
	if (building->request->detail == DETAIL_FULL)
		site.positions = positions_at(&chart->body, site.address, arena);
	vec_push(arena, &building->point->sites, site);
}

static void add_routine(struct building *building, uint32_t routine, const char *function)
{
	struct chart *chart = resolver_chart(building->resolver, routine);
	const char *name = chart->body.symbol->name;
	bool has_entry = site_is_given_at_boot(&chart->waypoints.items[ENTRY_WAYPOINT].site);

	for (uint32_t i = 0; i < (has_entry ? chart->waypoints.count : 1); i++)
		add_waypoint(building, chart, i, function);
	if (has_entry && !chart_has_return(chart))
		building_note(building,
			      "%s takes no return probe, so a call that ends by jumping to another "
			      "function shows no result",
			      name);
	if (chart->unsure_places)
		building_note(building,
			      "at %u place%s in %s, no probe is allowed that would tell two ways "
			      "apart; --explain shows a gap there if they differ in their lines",
			      chart->unsure_places, plural(chart->unsure_places), name);
	chart_destroy(chart);
}

struct holder {
	uint32_t routine;
	uint32_t function;
};

static int compare_holders(const void *left, const void *right)
{
	return COMPARE(((const struct holder *)left)->routine,
		       ((const struct holder *)right)->routine);
}

/* An inlined copy is followed with all of its routine, whose result tells what became of its own.
 */
bool find_path(struct building *building, struct error *error)
{
	const struct request *request = building->request;
	const struct functions *functions = &building->resolver->debug->functions;
	AUTO_ARENA struct arena arena = {0};
	VEC(struct holder) holders = {0};
	u32_vec copy_ids = {0};
	size_t inlined = 0;

	if (request->has_arguments)
		return error_fail(
			error, ENOENT,
			"a path takes no list of values; record lines/ beside it for more");
	if (!select_copies(building->resolver, request, &copy_ids, &arena, error))
		return false;
	vec_each(id, &copy_ids) {
		uint32_t routine = indexed_copy_routine(functions, *id);

		if (routine != *id && request->out_of_line_only)
			continue;
		if (routine != *id && building->resolver->options.no_inlines)
			building->skipped_inlines++;
		else
			vec_push(&arena, &holders,
				 {routine, indexed_copy_at(functions, *id)->function});
	}
	vec_sort_unique(&holders, compare_holders);
	vec_each(holder, &holders)
		inlined +=
			indexed_copy_at(functions, holder->routine)->function != holder->function;
	if (holders.count - inlined > MOST_PATHS)
		return error_fail(
			error, ENOENT,
			"this would be the paths of more than %d functions; ask for fewer",
			MOST_PATHS);
	if (inlined > MOST_ROUTINES)
		building_note(building,
			      "it is inlined into %zu functions, and a path follows at most %d, so "
			      "those copies are left out; take the path of the caller that matters",
			      inlined, MOST_ROUTINES);
	vec_each(holder, &holders) {
		bool is_own =
			indexed_copy_at(functions, holder->routine)->function == holder->function;

		if ((is_own || inlined <= MOST_ROUTINES) && !job_has_failed() &&
		    building->point->sites.count <= MAX_SITES)
			add_routine(building, holder->routine,
				    resolver_function_name(building->resolver, holder->function));
	}
	return true;
}
