/* query/: a directory for each format, in which a file's name is a request in perf's syntax. */
#include "fs/pages/pages.h"
#include "fs/tree/entry_names.h"
#include "fs/tree/point_files.h"

static bool has_format(const struct visit *visit, uint32_t format)
{
	return format_at(format) && format_suits(format_at(format), visit->target);
}

static bool find_format(struct visit *visit, struct node *node, const char *name)
{
	node->kind = NODE_QUERY;
	node->subject = format_named(name, strlen(name));
	return has_format(visit, node->subject);
}

static void list_query_formats(struct visit *visit, struct node directory, struct content *listing)
{
	for (struct node child = with_kind(directory, NODE_QUERY); format_at(child.subject);
	     child.subject++) {
		if (has_format(visit, child.subject) && !format_at(child.subject)->takes_filter)
			add_entry(listing, format_at(child.subject)->name, child);
	}
}

static bool climb_format(struct visit *visit, struct node *node)
{
	uint32_t format = node->subject;

	node->kind = NODE_QUERIES;
	node->subject = 0;
	return has_format(visit, format);
}

static bool is_function(const void *resolver, const char *name)
{
	return resolver_function_called(resolver, name) != NO_INDEX;
}

static struct vocabulary vocabulary_of(const struct visit *visit)
{
	return (struct vocabulary){is_function, visit->resolver, visit->target->image->module_name};
}

static bool parse_range(struct visit *visit, const char *spec, struct request *request,
			struct line_range *range, struct error *error)
{
	struct vocabulary vocabulary = vocabulary_of(visit);

	return parse_line_range(spec, &vocabulary, request, range, &visit->arena, error);
}

static bool render_source_query(struct visit *visit, struct node directory, const char *name,
				struct text *text)
{
	struct request request = {0};
	struct line_range range;

	(void)directory;
	return parse_range(visit, decoded_name(name, &visit->arena), &request, &range,
			   visit->error) &&
	       add_source(visit->target, &request, range, text, visit->error);
}

/* For a place that names its module, as a backtrace does. */
static bool render_in_module(struct visit *visit, const struct format *format, struct query *query,
			     struct text *text)
{
	uint32_t index = module_list_find(catalog_modules(visit->catalog), query->module);

	if (index == NO_INDEX) {
		error_set(visit->error, ENOENT, "the module %s is not at hand; see -o modules=DIR",
			  query->module);
		return render_mistake(visit, format, text);
	}
	const struct open_image *image = catalog_hold(visit->catalog, index + 1, visit->error);

	if (!image)
		return false;
	struct visit inner = {visit->catalog,	      visit->points, image,	  &image->target,
			      image->target.resolver, {0},	     visit->error};

	if (image->problem)
		error_set(visit->error, ENOENT, "%s", image->problem);
	bool is_made = image->problem ? render_mistake(visit, format, text)
				      : render_query(&inner, format, query, text);

	arena_release(&inner.arena);
	return catalog_let_go(visit->catalog, index + 1, visit->error) && is_made;
}

static bool render_spec(struct visit *visit, struct node directory, const char *name,
			struct text *text)
{
	const struct format *format = format_at(directory.subject);
	const char *filter = format->takes_filter ? take_filter(&name, &visit->arena) : NULL;
	const char *spec = decoded_name(name, &visit->arena);
	struct vocabulary vocabulary = vocabulary_of(visit);
	struct query query = {0};

	if (parse_probe(spec, &vocabulary, &query, &visit->arena, visit->error)) {
		query.filter = filter;
		if (query.module && !str_equal(query.module, vocabulary.module ?: ""))
			return render_in_module(visit, format, &query, text);
		return render_query(visit, format, &query, text);
	}

	/* `why` speaks for query/source too. */
	AUTO_TEXT struct text source = {0};
	struct request request = {0};
	struct line_range range;
	struct error not_a_range;

	if (format == &why_format && parse_range(visit, spec, &request, &range, &not_a_range) &&
	    add_source(visit->target, &request, range, &source, visit->error))
		error_set(visit->error, ENOENT, "this is a range of lines, for query/source only");
	return render_mistake(visit, format, text);
}

const struct kind queries_kind = {
	.name = "query",
	.parent = NODE_ROOT,
	.find = find_format,
	.list = list_query_formats,
};

const struct kind query_kind = {.climb = climb_format, .render_unlisted = render_spec};

const struct kind source_query_kind = {
	.name = "source",
	.parent = NODE_QUERIES,
	.render_unlisted = render_source_query,
};
