#include "fs/explain/tree_paths.h"

#include "fs/tree/entry_names.h"
#include "fs/tree/module_queries.h"
#include "fs/tree/navigation.h"

static const char *next_name(char **rest)
{
	const char *name;

	do
		name = strsep(rest, "/");
	while (name && (!*name || str_equal(name, ".")));
	return name;
}

static bool parse_spec(struct visit *visit, const char *spec, struct query *query,
		       struct arena *arena)
{
	struct vocabulary vocabulary = vocabulary_of(visit);
	uint32_t module;

	if (!parse_probe(decoded_name(spec, arena), &vocabulary, query, arena, visit->error) ||
	    !choose_module(visit, query, &module))
		return false;
	if (module != NO_INDEX)
		query->module = catalog_modules(visit->catalog)->files.items[module].name;
	return true;
}

/* `name` is the first that is below the image's root. */
static bool walk(struct visit *visit, const char *name, char *rest, struct query *query,
		 struct arena *arena)
{
	struct node node = {0};

	for (; name; name = next_name(&rest)) {
		struct node child = node;

		if (!find_child(visit, &child, name) || child.leaf || child.image)
			break;
		node = child.kind == NODE_FUNCTION_LINK ? with_kind(child, NODE_FUNCTION) : child;
		if (node.kind == NODE_QUERY && rest)
			return parse_spec(visit, rest, query, arena);
	}
	if (!kind_of(node.kind)->request || (name && next_name(&rest)))
		return error_fail(visit->error, ENOENT, "the tree has no such point");
	const char *comma = name ? strchr(name, ',') : NULL;

	query->request = kind_of(node.kind)->request(visit, node);
	return !comma ||
	       parse_argument_list(decoded_name(comma + 1, arena), query, arena, visit->error);
}

bool query_of_path(struct reading_room *room, const char *path, const struct target **target,
		   struct query *query, struct arena *arena, struct error *error)
{
	char *rest = arena_strdup(arena, path);
	const char *name = next_name(&rest);
	const char *module = NULL;

	if (name && str_equal(name, "module")) {
		module = next_name(&rest);
		name = next_name(&rest);
	}
	*target = room_target(room, module);
	if (!*target)
		return error_fail(error, ENOENT, "%s", room_problem(room));
	struct visit visit = {
		.catalog = room->catalog,
		.target = *target,
		.resolver = (*target)->resolver,
		.error = error,
	};
	bool is_found = walk(&visit, name, rest, query, arena);

	arena_adopt(arena, &visit.arena);
	if (is_found && query->module && !(*target = room_target(room, query->module)))
		return error_fail(error, ENOENT, "%s", room_problem(room));
	return is_found;
}
