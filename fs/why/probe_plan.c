#include "fs/why/probe_plan.h"

#include <inttypes.h>

#include "fs/event/plan.h"
#include "fs/format/format.h"
#include "fs/why/trail.h"
#include "resolver/point/find_path.h"

#define AUTO_POINT __attribute__((cleanup(release_point)))

static void release_point(struct point *point)
{
	arena_release(&point->arena);
}

static size_t count_given(const struct point *point)
{
	size_t count = 0;

	vec_each(site, &point->sites)
		count += site_is_given(site);
	return count;
}

static void add_point(struct probe_plan *plan, const struct target *target,
		      const struct query *query, struct point *point)
{
	const struct image *image = target->image;

	if (!count_given(point))
		return;
	text_printf(&plan->text, "#id %s ", image->build_id ?: "-");
	text_add_clean(&plan->text, image->module_name ?: "-");
	text_add(&plan->text, "\n");
	add_tracefs_lines(&(struct answer){target, query, point, &point->arena}, &plan->text);
	plan->probe_count += count_given(point);
}

static bool is_function(const void *resolver, const char *name)
{
	return resolver_function_called(resolver, name) != NO_INDEX;
}

/* For a probe that helps, and that the answer can do without. */
static void try_query(struct probe_plan *plan, const struct target *target, const char *spec)
{
	struct vocabulary vocabulary = {is_function, target->resolver,
					.module = target->image->module_name};
	AUTO_POINT struct point point = {0};
	struct query query = {0};
	struct error error;

	if (!parse_probe(spec, &vocabulary, &query, &point.arena, &error))
		return;
	query.request.out_of_line_only = true;
	if (resolver_resolve(target->resolver, &query.request, &point, &error))
		add_point(plan, target, &query, &point);
}

void plan_system_calls(struct probe_plan *plan, bool with_functions)
{
	const struct target *kernel = room_target(plan->suspects->room, NULL);

	text_printf(&plan->text, "#id %s -\n%s", kernel->image->build_id ?: "-",
		    with_functions ? "#functions\n" : "");
	try_query(plan, kernel, FILE_NAME_EVENT "=path_init nd->name->name:string");
}

static void plan_open_carriers(struct probe_plan *plan, const struct suspect *suspect)
{
	vec_each(carrier, &suspect->carriers) {
		const struct symbol *symbol =
			symbol_at(&suspect->target->image->symbols, carrier->address);

		if (!symbol || !carrier_is_open(plan->suspects, suspect, carrier))
			continue;
		AUTO_FREE char *spec = xprintf(
			CALLEE_EVENT "_%zu=%s+%" PRIu64 " callee=%%%s:symbol", plan->probe_count,
			symbol->name, carrier->address - symbol->address, carrier->target_register);

		try_query(plan, suspect->target, spec);
	}
}

/* Only the sites of that routine, and with `is_return` only the one of its return. */
static void resolve_path(const struct suspect *suspect, bool is_return, struct query *query,
			 struct point *point)
{
	struct resolver *resolver = suspect->target->resolver;
	struct error error;
	size_t kept = 0;

	query->request =
		(struct request){POINT_PATH, resolver_routine_function(resolver, suspect->routine),
				 .out_of_line_only = true};
	if (!resolver_resolve(resolver, &query->request, point, &error))
		point->sites.count = 0;
	vec_each(site, &point->sites) {
		if (site->waypoint.routine == suspect->routine &&
		    (!is_return || site->kind == PROBE_RETURN))
			point->sites.items[kept++] = *site;
	}
	point->sites.count = kept;
}

static void add_watch(struct probe_plan *plan, const struct suspect *suspect)
{
	text_printf(&plan->text, "#watch %" PRIu32 " ", suspect->routine);
	text_add_clean(&plan->text, suspect->target->image->module_name ?: "");
	text_add(&plan->text, "\n");
}

/* A routine whose result cannot be read is not cleared by its return. */
static void note_watch(struct probe_plan *plan, const struct suspect *suspect,
		       const struct point *point)
{
	vec_each(site, &point->sites) {
		if (site->kind == PROBE_RETURN && site_is_given(site) &&
		    !symbol_has_suffix(suspect->symbol, "isra"))
			add_watch(plan, suspect);
	}
}

void plan_recall(struct suspects *suspects, const char *watched)
{
	char *module;
	uint32_t routine = (uint32_t)strtoul(watched, &module, 10);
	const struct target *target =
		room_target(suspects->room, *module && module[1] ? module + 1 : NULL);
	struct suspect *suspect = suspect_numbered(suspects, target, routine);

	if (!suspect || suspect->was_watched)
		return;
	suspect->was_watched = true;
	vec_push(&suspects->arena, &suspects->watched, suspect);
}

static void plan_plain_return(struct probe_plan *plan, const struct suspect *suspect)
{
	AUTO_FREE char *spec = xprintf(RETURN_EVENT "_%zu=%s%%return $retval:s32",
				       plan->probe_count, suspect->symbol->name);

	try_query(plan, suspect->target, spec);
	add_watch(plan, suspect);
}

void plan_return(struct probe_plan *plan, struct suspect *suspect)
{
	if (!target_has_code(suspect->target)) {
		plan_plain_return(plan, suspect);
		return;
	}
	AUTO_POINT struct point point = {0};
	struct query query = {0};

	resolve_path(suspect, true, &query, &point);
	add_point(plan, suspect->target, &query, &point);
	note_watch(plan, suspect, &point);
	plan_open_carriers(plan, suspect);
}

bool plan_path(struct probe_plan *plan, struct suspect *suspect, size_t most)
{
	AUTO_POINT struct point point = {0};
	struct query query = {0};

	resolve_path(suspect, false, &query, &point);
	if (plan->probe_count + count_given(&point) > most)
		return false;
	add_point(plan, suspect->target, &query, &point);
	note_watch(plan, suspect, &point);
	plan_open_carriers(plan, suspect);
	plan->path_count += count_given(&point) > 0;
	return true;
}

bool plan_function(struct probe_plan *plan, const struct target *target, const char *function,
		   suspect_vec *routines, struct error *error)
{
	struct query query = {.request = {POINT_PATH, .function = function}};
	AUTO_POINT struct point point = {0};

	if (!resolver_resolve(target->resolver, &query.request, &point, error))
		return false;
	if (!count_given(&point))
		return error_fail(error, ENOENT, "%s cannot be followed: %s", function,
				  point.sites.count   ? point.sites.items->omission.sentence
				  : point.notes.count ? point.notes.items->sentence
						      : "it has no code");
	add_point(plan, target, &query, &point);
	plan->path_count++;
	vec_each(site, &point.sites) {
		if (site->waypoint.number == ENTRY_WAYPOINT)
			vec_push(&plan->suspects->arena, routines,
				 suspect_numbered(plan->suspects, target, site->waypoint.routine));
	}
	return true;
}
