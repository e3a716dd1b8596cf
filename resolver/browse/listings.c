/* Which lines of a function or a file have points. */
#include "resolver/base/job.h"
#include "resolver/base/text.h"
#include "resolver/browse/folding.h"
#include "resolver/browse/selection.h"
#include "resolver/site/marks.h"
#include "resolver/site/spot.h"

struct lister {
	struct resolver *resolver;
	const struct request *request;
	listing_vec *listings;
	struct arena *arena;
};

static struct listing *listing_for(const struct lister *lister, struct body *body,
				   const struct copy *copy)
{
	struct listing wanted = {NULL, copy->file->path, copy->file->compiled_path, 1, 1, {0}};

	if (lister->request->function) {
		wanted.function = copy_name(body, copy);
		wanted.first_line = wanted.last_line = copy->line;
	}
	/* Copies come by function, so an earlier function's listings need no look. */
	for (size_t i = lister->listings->count;
	     i-- && lister->listings->items[i].function == wanted.function;) {
		struct listing *listing = &lister->listings->items[i];

		if (listing->first_line == wanted.first_line &&
		    str_equal(listing->path, wanted.path))
			return listing;
	}
	vec_push(lister->arena, lister->listings, wanted);
	return vec_last(lister->listings);
}

static bool may_mislead(struct resolver *resolver, struct body *body, struct copy *copy,
			uint32_t line)
{
	spot_vec spots = {0};

	line_spots(body, copy, line, &spots);
	return !has_flawless_spot(&spots) ||
	       (!copy->parent && routine_folded_functions(resolver, body)->count);
}

static struct listed_line *listed(struct listing *listing, uint32_t line, struct arena *arena)
{
	size_t at = partition_point(listing->lines.items, listing->lines.count, item,
				    item->line < line);

	if (at == listing->lines.count || listing->lines.items[at].line != line) {
		vec_push(arena, &listing->lines, {0});
		memmove(&listing->lines.items[at + 1], &listing->lines.items[at],
			(listing->lines.count - 1 - at) * sizeof(struct listed_line));
		listing->lines.items[at] = (struct listed_line){line, false};
	}
	listing->last_line = MAX(listing->last_line, line);
	return &listing->lines.items[at];
}

static void list_copy(void *context, struct body *body, struct copy *copy)
{
	const struct lister *lister = context;

	if (!copy_has_lines(body, copy))
		return;
	struct listing *listing = listing_for(lister, body, copy);

	if (copy->parent && lister->resolver->options.no_inlines)
		return;
	u32_vec lines = lines_with_spots(body, copy);

	vec_each(line, &lines) {
		struct listed_line *entry = listed(listing, *line, lister->arena);

		if (lister->request->detail == DETAIL_FULL && !entry->may_mislead &&
		    !job_has_failed())
			entry->may_mislead = may_mislead(lister->resolver, body, copy, *line);
	}
}

bool resolver_listings(struct resolver *resolver, const struct request *request,
		       listing_vec *listings, struct arena *arena, struct error *error)
{
	struct lister lister = {resolver, request, listings, arena};
	const struct indexed_file *file;
	u32_vec copy_ids = {0};

	if (request->function) {
		if (!select_copies(resolver, request, &copy_ids, arena, error))
			return false;
		visit_copies(resolver, &copy_ids, list_copy, &lister);
		return true;
	}
	if (!select_file(resolver, request->file, &file, error))
		return false;
	vec_push(arena, listings, {NULL, file->path, file->items->file->compiled_path, 1, 1, {0}});
	visit_file(resolver, file, 0, MAX_LINES, list_copy, &lister);
	return true;
}

struct line_search {
	const struct request *request;
	bool no_inlines;
	bool is_found;
};

static void search_copy(void *context, struct body *body, struct copy *copy)
{
	struct line_search *search = context;
	const struct request *request = search->request;

	if (search->is_found || (copy->parent && search->no_inlines))
		return;
	u32_vec lines = lines_with_spots(body, copy);

	vec_each(line, &lines)
		search->is_found |= *line == request->line + (request->function ? copy->line : 0);
}

bool resolver_has_line(struct resolver *resolver, const struct request *request)
{
	struct line_search search = {.request = request,
				     .no_inlines = resolver->options.no_inlines};
	AUTO_ARENA struct arena arena = {0};
	const struct indexed_file *file;
	u32_vec copy_ids = {0};
	struct error error;

	if (!request->function && select_file(resolver, request->file, &file, &error)) {
		/* One routine at a time, since the first will often do. */
		for (size_t i = 0; i < file->count && !search.is_found; i++)
			visit_file(resolver, &(struct indexed_file){file->path, &file->items[i], 1},
				   request->line, request->line, search_copy, &search);
	} else if (request->function &&
		   select_copies(resolver, request, &copy_ids, &arena, &error)) {
		for (size_t i = 0; i < copy_ids.count && !search.is_found; i++)
			visit_copies(resolver, &(u32_vec){&copy_ids.items[i], 1, 1}, search_copy,
				     &search);
	}
	return search.is_found;
}
