/* func/ and all that is below it. */
#include "fs/pages/pages.h"
#include "fs/tree/entry_names.h"
#include "fs/tree/line_nodes.h"
#include "fs/tree/module_queries.h"

static uint32_t function_of(const struct visit *visit, struct node node)
{
	if (node.is_definition)
		return resolver_function_of_definition(visit->resolver, node.subject);
	return resolver_function_name(visit->resolver, node.subject) ? node.subject : NO_INDEX;
}

static const char *function_entry_name(struct visit *visit, uint32_t function)
{
	return listed_name(resolver_function_name(visit->resolver, function), function,
			   &visit->arena);
}

static const char *definition_entry_name(struct visit *visit, const struct definition *definition)
{
	return listed_name(arena_printf(&visit->arena, "@%s", definition->file), definition->number,
			   &visit->arena);
}

static const struct definition *definition_of(struct visit *visit, struct node node)
{
	definition_vec definitions =
		resolver_definitions(visit->resolver, function_of(visit, node), &visit->arena);

	vec_each(definition, &definitions) {
		if (definition->number == node.subject)
			return definition;
	}
	return NULL;
}

static bool climb_function(struct visit *visit, struct node *node)
{
	uint32_t function = function_of(visit, *node);

	if (function == NO_INDEX || (node->is_definition && !definition_of(visit, *node)))
		return false;
	node->kind = node->is_definition ? NODE_FUNCTION : NODE_FUNCTIONS;
	node->subject = node->is_definition ? function : 0;
	node->is_definition = false;
	return true;
}

static const char *link_target(struct visit *visit, struct node link)
{
	return link.is_definition ? definition_entry_name(visit, definition_of(visit, link))
				  : function_entry_name(visit, link.subject);
}

static bool find_function(struct visit *visit, struct node *node, const char *name)
{
	const char *words = decoded_name(name, &visit->arena);
	uint32_t function = number_in_name(name);

	if (!resolver_function_name(visit->resolver, function) ||
	    !str_equal(name, function_entry_name(visit, function)))
		function = resolver_name_is_unlisted(visit->resolver, words)
				   ? resolver_unlisted_function(visit->resolver, words)
				   : resolver_function_called(visit->resolver, words);
	if (function == NO_INDEX)
		return false;
	node->subject = function;
	node->kind = str_equal(name, function_entry_name(visit, function)) ? NODE_FUNCTION
									   : NODE_FUNCTION_LINK;
	return true;
}

static void list_functions(struct visit *visit, struct node directory, struct content *listing)
{
	struct node child = with_kind(directory, NODE_FUNCTION);

	for (; child.subject < resolver_function_count(visit->resolver); child.subject++)
		add_entry(listing, function_entry_name(visit, child.subject), child);
}

static void miss_function(struct visit *visit, struct node directory, const char *name)
{
	struct request request = {.function = decoded_name(name, &visit->arena)};
	listing_vec none = {0};

	(void)directory;
	if (visit->target->image->kind != IMAGE_PROGRAM)
		refuse_unknown_function(visit, request.function);
	else if (resolver_listings(visit->resolver, &request, &none, &visit->arena, visit->error))
		error_set(visit->error, ENOENT,
			  "func/ has no room for more names that it does not list; use query/");
}

static definition_vec definitions_in(struct visit *visit, struct node directory)
{
	if (directory.is_definition)
		return (definition_vec){0};
	return resolver_definitions(visit->resolver, directory.subject, &visit->arena);
}

/* More of the path than it takes is a symlink. */
static bool find_definition(struct visit *visit, struct node *node, const char *name)
{
	if (*name != '@')
		return false;
	definition_vec definitions = definitions_in(visit, *node);
	const char *suffix = decoded_name(name + 1, &visit->arena);

	vec_each(definition, &definitions) {
		bool is_listed = str_equal(name, definition_entry_name(visit, definition));

		if (is_listed || definition_is_in(definition, suffix)) {
			node->kind = is_listed ? NODE_FUNCTION : NODE_FUNCTION_LINK;
			node->is_definition = true;
			node->subject = definition->number;
			if (is_listed)
				return true;
		}
	}
	return node->kind == NODE_FUNCTION_LINK;
}

static void list_definitions(struct visit *visit, struct node directory, struct content *listing)
{
	definition_vec definitions = definitions_in(visit, directory);

	directory.is_definition = true;
	vec_each(definition, &definitions) {
		directory.subject = definition->number;
		add_entry(listing, definition_entry_name(visit, definition), directory);
	}
}

static struct request function_request(struct visit *visit, struct node node)
{
	static const enum point_kind point_kinds[NODE_KIND_COUNT] = {
		[NODE_FUNCTION] = POINT_ENTRY, [NODE_RETURN] = POINT_RETURN,
		[NODE_LINES] = POINT_LINES,    [NODE_LINE] = POINT_LINE,
		[NODE_PATH] = POINT_PATH,
	};

	return (struct request){
		.kind = point_kinds[node.kind],
		.function = resolver_function_name(visit->resolver, function_of(visit, node)),
		.file = node.is_definition ? definition_of(visit, node)->file : NULL,
		.line = node.line,
	};
}

static bool render_function_source(struct visit *visit, struct node directory, struct text *text)
{
	struct request request = function_request(visit, directory);

	return add_source(visit->target, &request, WHOLE_RANGE, text, visit->error);
}

static bool render_calls(struct visit *visit, struct node directory, struct text *text)
{
	struct request request = function_request(visit, directory);

	return add_calls(visit->target, &request, text, visit->error);
}

static bool render_callers(struct visit *visit, struct node directory, struct text *text)
{
	struct request request = function_request(visit, directory);

	return add_callers(visit->target, &request, text, visit->error);
}

const struct kind functions_kind = {
	.name = "func",
	.parent = NODE_ROOT,
	.find = find_function,
	.list = list_functions,
	.miss = miss_function,
};

const struct kind function_kind = {
	.climb = climb_function,
	.find = find_definition,
	.list = list_definitions,
	.request = function_request,
	.files = (const struct file_type[]){{.name = "source", .render = render_function_source},
					    {.name = "calls", .render = render_calls},
					    {.name = "callers", .render = render_callers},
					    {0}},
};

const struct kind function_link_kind = {.climb = climb_function, .target = link_target};

const struct kind return_kind = {
	.name = "return",
	.parent = NODE_FUNCTION,
	.request = function_request,
};

const struct kind lines_kind = {
	.name = "lines",
	.parent = NODE_FUNCTION,
	.request = function_request,
};

const struct kind path_kind = {
	.name = "path",
	.parent = NODE_FUNCTION,
	.request = function_request,
};

const struct kind line_kind = {.climb = climb_line, .request = function_request};
