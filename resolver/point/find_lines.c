/* Points that are source lines: one of a function or a file, all of them, or those that match. */
#include <fnmatch.h>

#include "resolver/base/job.h"
#include "resolver/base/text.h"
#include "resolver/browse/checked_source.h"
#include "resolver/browse/selection.h"
#include "resolver/point/finders.h"

static void add_line_of(struct building *building, struct body *body, struct copy *copy,
			uint32_t line)
{
	spot_vec spots = {0};

	if (!job_has_failed() && building->point->sites.count <= MAX_SITES)
		line_spots(body, copy, line, &spots);
	if (spots.count && building_takes_copy(building, copy))
		building_add_spots(building, body, &spots);
}

static void add_relative_line(void *context, struct body *body, struct copy *copy)
{
	struct building *building = context;

	if ((uint64_t)copy_locate(body, copy)->line + building->request->line >= MAX_LINES)
		building->is_past_last_line = true;
	else if (copy_has_lines(body, copy))
		add_line_of(building, body, copy, copy->line + building->request->line);
}

static void add_file_line(void *context, struct body *body, struct copy *copy)
{
	struct building *building = context;

	if (copy_has_lines(body, copy))
		add_line_of(building, body, copy, building->request->line);
}

static void add_all_lines(void *context, struct body *body, struct copy *copy)
{
	u32_vec lines = lines_with_spots(body, copy);

	if (copy_locate(body, copy)->line >= MAX_LINES)
		building_note(context, "%s begins at line %u, and only lines below %d have points",
			      copy_name(body, copy), copy->line, MAX_LINES);
	vec_each(line, &lines)
		add_line_of(context, body, copy, *line);
}

/* Never gives a neighbour in silence, but names the nearest ones. */
static bool no_code_there(struct building *building, const char *subject, struct error *error)
{
	struct request request = *building->request;
	AUTO_ARENA struct arena arena = {0};
	uint32_t above = NO_INDEX;
	uint32_t below = NO_INDEX;
	listing_vec listings = {0};

	if (building->skipped_inlines)
		return error_fail(error, ENOENT,
				  "line %u of %s is only in inlined copies, and no_inlines is set",
				  request.line, subject);
	request.detail = DETAIL_VALUES;
	if (!resolver_listings(building->resolver, &request, &listings, &arena, error))
		return false;
	if (request.line >= MAX_LINES || building->is_past_last_line)
		return error_fail(error, ENOENT,
				  "line %u of %s is past line %d of its file, which is the limit",
				  request.line, subject, MAX_LINES - 1);
	vec_each(listing, &listings) {
		vec_each(listed, &listing->lines) {
			uint32_t line = listed->line - (request.function ? listing->first_line : 0);

			if (line < request.line && (above == NO_INDEX || line > above))
				above = line;
			if (line > request.line)
				below = MIN(below, line);
		}
	}
	if (above == NO_INDEX && below == NO_INDEX)
		return error_fail(error, ENOENT, "the image has no line numbers for %s", subject);
	if (above != NO_INDEX && below != NO_INDEX)
		return error_fail(error, ENOENT,
				  "line %u of %s has no code; the nearest that have are %u and %u",
				  request.line, subject, above, below);
	return error_fail(error, ENOENT, "line %u of %s has no code; the nearest that has is %u",
			  request.line, subject, MIN(above, below));
}

static bool visit_selected(struct building *building, copy_visitor *visit, void *context,
			   struct error *error)
{
	const struct request *request = building->request;
	AUTO_ARENA struct arena arena = {0};
	const struct indexed_file *file;
	u32_vec copy_ids = {0};

	if (request->function) {
		if (!select_copies(building->resolver, request, &copy_ids, &arena, error))
			return false;
		/* In this order, a routine is read once for all the functions that a glob finds in
		 * it. */
		vec_sort(&copy_ids, compare_u32);
		visit_copies(building->resolver, &copy_ids, visit, context);
		return true;
	}
	if (!select_file(building->resolver, request->file, &file, error))
		return false;
	if (request->kind == POINT_FILE_LINE)
		visit_file(building->resolver, file, request->line, request->line, visit, context);
	else
		visit_file(building->resolver, file, 0, MAX_LINES, visit, context);
	return true;
}

bool find_line(struct building *building, struct error *error)
{
	return visit_selected(building, add_relative_line, building, error) &&
	       (building->point->sites.count ||
		no_code_there(building, building->request->function, error));
}

bool find_file_line(struct building *building, struct error *error)
{
	return visit_selected(building, add_file_line, building, error) &&
	       (building->point->sites.count ||
		no_code_there(building, building->request->file, error));
}

bool find_lines(struct building *building, struct error *error)
{
	if (!visit_selected(building, add_all_lines, building, error))
		return false;
	if (!building->point->sites.count && !building->skipped_inlines &&
	    !building->point->notes.count)
		building_note(building, "the image has no line numbers for %s",
			      building->request->function);
	return true;
}

struct matched_file {
	const struct source_file *file;
	bool is_found;
	struct checked_source source;
	u32_vec lines;
};

struct matching {
	struct building *building;
	struct arena *arena;
	const char *pattern;
	VEC(struct matched_file) files;
	struct error *source_error;
	bool lacks_source;
	const char *doubt; /* of a file that was searched all the same; or NULL */
};

/* As in perf, blanks count in neither the pattern nor the line. */
static char *without_blanks(const char *text, size_t length, struct arena *arena)
{
	char *kept = arena_alloc(arena, length + 1, 1);

	for (size_t from = 0, to = 0; from < length; from++) {
		if (!strchr(" \t\r", text[from]))
			kept[to++] = text[from];
	}
	return kept;
}

static struct matched_file *match_file(struct matching *matching, const struct source_file *file)
{
	struct matched_file matched = {.file = file};
	AUTO_ARENA struct arena scratch = {0};

	vec_each(known, &matching->files) {
		if (known->file == file)
			return known;
	}
	matched.is_found =
		source_open(matching->building->resolver, file->compiled_path, file->path,
			    &matched.source, matching->arena, matching->source_error);
	matching->lacks_source |= !matched.is_found;
	for (uint32_t i = 0; i < matched.source.lines.count; i++) {
		const struct text_line *line = &matched.source.lines.items[i];

		if (!fnmatch(matching->pattern, without_blanks(line->text, line->length, &scratch),
			     0))
			vec_push(matching->arena, &matched.lines, i + 1);
	}
	vec_push(matching->arena, &matching->files, matched);
	return vec_last(&matching->files);
}

/* Whether the file's text may stand for the copy's. What is amiss is kept for the user. */
static bool trusts_text(struct matching *matching, struct matched_file *matched, struct body *body,
			struct copy *copy)
{
	u32_vec lines = lines_with_spots(body, copy);

	source_compare(&matched->source, body->unit);
	struct source_verdict verdict =
		source_verdict(&matched->source, copy->ref.unit ? copy_name(body, copy) : NULL,
			       copy->line, lines.count ? *vec_last(&lines) : copy->line);

	if (verdict.fit == SOURCE_WRONG) {
		matching->lacks_source = true;
		return error_fail(matching->source_error, ENOENT, "%s", verdict.reason);
	}
	if (verdict.fit == SOURCE_DOUBTFUL)
		matching->doubt = verdict.reason;
	return true;
}

static void add_matching_lines(void *context, struct body *body, struct copy *copy)
{
	struct matching *matching = context;

	if (matching->building->point->sites.count > MAX_SITES || !copy_has_lines(body, copy))
		return;
	struct matched_file *matched = match_file(matching, copy->file);

	if (!matched->is_found || !trusts_text(matching, matched, body, copy))
		return;
	vec_each(line, &matched->lines) {
		if (*line >= copy->line)
			add_line_of(matching->building, body, copy, *line);
	}
}

bool find_pattern(struct building *building, struct error *error)
{
	const struct request *request = building->request;
	AUTO_ARENA struct arena arena = {0};
	struct matching matching = {
		.building = building,
		.arena = &arena,
		.pattern = without_blanks(request->pattern, strlen(request->pattern), &arena),
		.source_error = error,
	};

	if (!visit_selected(building, add_matching_lines, &matching, error))
		return false;
	if (building->point->sites.count) {
		struct arena *kept = &building->point->arena;

		if (matching.lacks_source)
			building_note(building, "not all source was searched: %s", error->text);
		if (matching.doubt)
			building_remark(
				building,
				(struct remark){
					REMARK_MAY_MISLEAD, arena_strdup(kept, matching.doubt),
					arena_strdup(kept, request->function ?: request->file)});
		return true;
	}
	if (matching.lacks_source)
		return error_fail(error, error->code, "a pattern needs the source: %s",
				  error->text);
	if (matching.doubt)
		return error_fail(error, ENOENT, "no line matches '%s', but %s", request->pattern,
				  matching.doubt);
	return error_fail(
		error, ENOENT,
		"no line of %s that has code matches '%s'; a pattern must match the whole line",
		request->function ? request->function : request->file, request->pattern);
}
