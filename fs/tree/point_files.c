#include "fs/tree/point_files.h"

#include "fs/event/slots.h"
#include "fs/tree/entry_names.h"
#include "fs/tree/point_cache.h"

uint32_t format_named(const char *name, size_t length)
{
	for (uint32_t i = 0; format_at(i); i++) {
		if (strlen(format_at(i)->name) == length &&
		    !memcmp(format_at(i)->name, name, length))
			return i;
	}
	return NO_INDEX;
}

bool render_mistake(struct visit *visit, const struct format *format, struct text *text)
{
	if (format != &why_format || visit->error->code != ENOENT)
		return false;
	text_add_clean(text, visit->error->text);
	text_add(text, "\n");
	return true;
}

static bool check_format(const struct format *format, const struct answer *answer,
			 struct error *error)
{
	if (!format_suits(format, answer->target))
		return error_fail(error, ENOENT, "this image has %s, and no %s",
				  tracefs_format(answer->target)->name, format->name);
	return !format->check || format->check(answer, error);
}

/* Lets the point go. */
static bool render_point(struct visit *visit, const struct format *format,
			 const struct query *query, const struct point *point, struct text *text)
{
	struct answer answer = {visit->target, query, point, &visit->arena};
	bool has_file = check_format(format, &answer, visit->error);

	if (has_file)
		format->render(&answer, text);
	cache_let_go(visit->points, point);
	return has_file;
}

bool render_query(struct visit *visit, const struct format *format, struct query *query,
		  struct text *text)
{
	if (query->maxactive && !slots_check(visit->target, visit->error))
		return render_mistake(visit, format, text);
	query->request.detail = format->detail;
	query->request.list_members = format->lists_members && query->request.has_arguments;
	const struct point *point = point_hold(visit, &query->request, false);

	return point ? render_point(visit, format, query, point, text)
		     : render_mistake(visit, format, text);
}

bool render_format(struct visit *visit, struct node point, const struct format *format,
		   struct text *text)
{
	struct query query = {.request = kind_of(point.kind)->request(visit, point)};

	query.request.detail = format->detail;
	const struct point *resolved = point_hold(visit, &query.request, true);

	return resolved && render_point(visit, format, &query, resolved, text);
}

void list_formats(struct visit *visit, struct node point, struct content *listing)
{
	struct query query = {.request = kind_of(point.kind)->request(visit, point)};
	const struct point *resolved = point_hold(visit, &query.request, true);
	struct answer answer = {visit->target, &query, resolved, &visit->arena};

	/* The job has failed, and the listing with it. */
	if (!resolved)
		return;
	for (uint32_t i = 0; format_at(i); i++) {
		point.leaf = 1 + i;
		if (check_format(format_at(i), &answer, visit->error))
			add_entry(listing, format_at(i)->name, point);
	}
	cache_let_go(visit->points, resolved);
}

bool render_argument_list(struct visit *visit, struct node point, const char *name,
			  struct text *text)
{
	size_t length = strcspn(name, ",");
	const struct format *format = format_at(format_named(name, length));

	if (!format || !name[length])
		return error_fail(visit->error, ENOENT, "%s", strerror(ENOENT));
	struct query query = {.request = kind_of(point.kind)->request(visit, point)};
	const char *list = name + length + 1;

	if (format->takes_filter)
		query.filter = take_filter(&list, &visit->arena);
	if ((*list || !query.filter) && !parse_argument_list(decoded_name(list, &visit->arena),
							     &query, &visit->arena, visit->error))
		return render_mistake(visit, format, text);
	return render_query(visit, format, &query, text);
}
