/* query/: a directory for each format, in which a file's name is a request in perf's syntax. */
#include "fs/pages/pages.h"
#include "fs/tree/entry_names.h"
#include "fs/tree/module_queries.h"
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

static bool parse_range(struct visit *visit, const char *spec, struct request *request,
			struct line_range *range, struct error *error)
{
	struct vocabulary vocabulary = vocabulary_of(visit);

	return parse_line_range(spec, &vocabulary, request, range, &visit->arena, error);
}

/* What is rendered in whichever image the query is for. */
struct asked {
	struct query query;
	const struct format *format;
	struct line_range range;
	struct text *text;
};

static bool render_asked_source(struct visit *visit, void *context)
{
	struct asked *asked = context;

	return add_source(visit->target, &asked->query.request, asked->range, asked->text,
			  visit->error);
}

static bool render_asked_point(struct visit *visit, void *context)
{
	struct asked *asked = context;

	return render_query(visit, asked->format, &asked->query, asked->text);
}

static bool render_source_query(struct visit *visit, struct node directory, const char *name,
				struct text *text)
{
	struct asked asked = {.text = text};

	(void)directory;
	return parse_range(visit, decoded_name(name, &visit->arena), &asked.query.request,
			   &asked.range, visit->error) &&
	       render_in_its_image(visit, &asked.query, render_asked_source, &asked);
}

static bool render_spec(struct visit *visit, struct node directory, const char *name,
			struct text *text)
{
	const struct format *format = format_at(directory.subject);
	const char *filter = format->takes_filter ? take_filter(&name, &visit->arena) : NULL;
	const char *spec = decoded_name(name, &visit->arena);
	struct vocabulary vocabulary = vocabulary_of(visit);
	struct asked point = {.format = format, .text = text};

	if (parse_probe(spec, &vocabulary, &point.query, &visit->arena, visit->error)) {
		point.query.filter = filter;
		return render_in_its_image(visit, &point.query, render_asked_point, &point) ||
		       render_mistake(visit, format, text);
	}

	/* `why` speaks for query/source too. */
	AUTO_TEXT struct text source = {0};
	struct asked lines = {.text = &source};
	struct error not_a_range;

	if (format == &why_format &&
	    parse_range(visit, spec, &lines.query.request, &lines.range, &not_a_range) &&
	    render_in_its_image(visit, &lines.query, render_asked_source, &lines))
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
