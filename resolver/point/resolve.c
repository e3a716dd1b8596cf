/* Resolves a request: picks the finder for its kind, then checks and orders what that found. */
#include "resolver/base/job.h"
#include "resolver/base/text.h"
#include "resolver/image/mangling.h"
#include "resolver/point/finders.h"
#include "resolver/point/room.h"

static finder *const FINDERS[] = {
	[POINT_ENTRY] = find_entry,	    [POINT_RETURN] = find_return,
	[POINT_LINE] = find_line,	    [POINT_LINES] = find_lines,
	[POINT_OFFSET] = find_offset,	    [POINT_PATTERN] = find_pattern,
	[POINT_FILE_LINE] = find_file_line, [POINT_ADDRESS] = find_address,
	[POINT_MARKER] = find_marker,	    [POINT_PATH] = find_path,
};

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left;
	const struct site *b = right;

	/* A method comes before its thunks, so that it gets the event's plain name. */
	if (a->function != b->function)
		return COMPARE(name_is_of_thunk(a->function), name_is_of_thunk(b->function))
			       ?: strcmp(a->function, b->function);
	if (a->waypoint.routine != b->waypoint.routine || a->waypoint.number != b->waypoint.number)
		return COMPARE(a->waypoint.routine, b->waypoint.routine)
			       ?: COMPARE(a->waypoint.number, b->waypoint.number);
	if (a->relative_line != b->relative_line)
		return COMPARE(a->relative_line, b->relative_line);
	/* The function itself comes first, so that it gets the event's plain name. */
	if (a->is_inlined != b->is_inlined)
		return COMPARE(a->is_inlined, b->is_inlined);
	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->view, b->view);
}

/* The kernel keeps a probe on a module that is not there yet, and sets it before its init runs. */
static void give_init_code(struct point *point)
{
	vec_each(site, &point->sites) {
		if (site->verdict.kind != VERDICT_BOOT_ONLY)
			continue;
		site->verdict = (struct verdict){.kind = VERDICT_ACCEPTED};
		if (site->omission.code == OMISSION_AFTER_BOOT)
			site->omission = (struct omission){0};
		vec_push(&point->arena, &site->warnings,
			 {.sentence = "it is __init code, so the kernel takes this only while the "
				      "module is not loaded"});
	}
}

bool resolver_resolve(struct resolver *resolver, const struct request *request, struct point *point,
		      struct error *error)
{
	struct building building = building_start(resolver, request, point);
	bool is_found = FINDERS[request->kind](&building, error);

	if (!job_check(error) || !is_found)
		return false;
	if (point->sites.count > MAX_SITES)
		return too_many_sites(error);
	for (size_t i = 0; i < request->arguments.count; i++) {
		const struct argument_record *record = &building.records[i];

		if (record->mistake && !record->made_sense &&
		    !request->arguments.items[i].is_optional)
			return error_fail(error, ENOENT, "%s", record->mistake);
	}
	if (building.skipped_inlines)
		building_note(&building, "no_inlines is set, which leaves out the inlined copies");
	if (request->is_before_loading && resolver->image->kind == IMAGE_MODULE)
		give_init_code(point);
	vec_sort(&point->sites, compare_sites);
	room_fit(&building);
	return true;
}
