#include "fs/tree/point_files.h"

#include "fs/event/slots.h"
#include "fs/tree/entry_names.h"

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

/* A listed point keeps its files even if it cannot be resolved: it then has a note and no sites. */
static bool resolve_listed(struct visit *visit, const struct request *request, struct point *point)
{
	if (resolve(visit->resolver, request, point, visit->error))
		return true;
	point->sites.count = 0;
	vec_push(&point->arena, &point->notes, arena_strdup(&point->arena, visit->error->text));
	return visit->error->code == ENOENT;
}

static const char *obstacle(const struct format *format, const struct answer *answer)
{
	if (!format_suits(format, answer->target))
		return arena_printf(answer->arena, "this image has %s, and no %s",
				    tracefs_format(answer->target)->name, format->name);
	return format->obstacle ? format->obstacle(answer) : NULL;
}

static bool render_point(struct visit *visit, const struct format *format,
			 const struct query *query, const struct point *point, struct text *text)
{
	struct answer answer = {visit->target, query, point, &visit->arena};
	const char *reason = obstacle(format, &answer);

	if (reason)
		return fail(visit->error, ENOENT, "%s", reason);
	format->render(&answer, text);
	return true;
}

bool render_query(struct visit *visit, const struct format *format, struct query *query,
		  struct text *text)
{
	struct point point = {0};

	if (query->maxactive && why_no_maxactive(visit->target)) {
		error_set(visit->error, ENOENT, "%s", why_no_maxactive(visit->target));
		return render_mistake(visit, format, text);
	}
	query->request.detail = format->detail;
	query->request.list_members = format->lists_members && query->request.has_arguments;
	bool is_rendered = resolve(visit->resolver, &query->request, &point, visit->error)
				   ? render_point(visit, format, query, &point, text)
				   : render_mistake(visit, format, text);

	arena_release(&point.arena);
	return is_rendered;
}

bool render_format(struct visit *visit, struct node point, const struct format *format,
		   struct text *text)
{
	struct query query = {.request = kind_of(point.kind)->request(visit, point)};
	struct point resolved = {0};

	query.request.detail = format->detail;
	bool is_rendered = resolve_listed(visit, &query.request, &resolved) &&
			   render_point(visit, format, &query, &resolved, text);

	arena_release(&resolved.arena);
	return is_rendered;
}

void list_formats(struct visit *visit, struct node point, struct content *listing)
{
	struct query query = {.request = kind_of(point.kind)->request(visit, point)};
	struct point resolved = {0};
	struct answer answer = {visit->target, &query, &resolved, &visit->arena};

	resolve_listed(visit, &query.request, &resolved);
	for (uint32_t i = 0; format_at(i); i++) {
		point.leaf = 1 + i;
		if (!obstacle(format_at(i), &answer))
			add_entry(listing, format_at(i)->name, point);
	}
	arena_release(&resolved.arena);
}

bool render_argument_list(struct visit *visit, struct node point, const char *name,
			  struct text *text)
{
	size_t length = strcspn(name, ",");
	const struct format *format = format_at(format_named(name, length));

	if (!format || !name[length])
		return fail(visit->error, ENOENT, "%s", strerror(ENOENT));
	struct query query = {.request = kind_of(point.kind)->request(visit, point)};

	if (!parse_argument_list(decoded_name(name + length + 1, &visit->arena), &query,
				 &visit->arena, visit->error))
		return render_mistake(visit, format, text);
	return render_query(visit, format, &query, text);
}
