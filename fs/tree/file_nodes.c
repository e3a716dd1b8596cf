/*
 * file/ and all that is below it. The resolver has the paths in order, so a folder is the run of
 * those that begin alike, and is known by the first of them and its own depth.
 */
#include "fs/pages/pages.h"
#include "fs/tree/entry_names.h"
#include "fs/tree/line_nodes.h"

/* The length of a path's first `depth` folders, with their slashes; SIZE_MAX if it has fewer. */
static size_t prefix_length(const char *path, uint32_t depth)
{
	const char *at = path;

	for (; depth; depth--, at++) {
		at = strchr(at, '/');
		if (!at)
			return SIZE_MAX;
	}
	return (size_t)(at - path);
}

static uint32_t depth_of(const char *path)
{
	uint32_t depth = 0;

	for (; *path; path++)
		depth += *path == '/';
	return depth;
}

/* The first file whose path, cut to `length`, sorts after the prefix or, if `or_at`, with it. */
static uint32_t first_beyond(const struct visit *visit, const char *prefix, size_t length,
			     bool or_at)
{
	uint32_t low = 0;
	uint32_t high = resolver_file_count(visit->resolver);

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		int order = strncmp(resolver_file_path(visit->resolver, middle), prefix, length);

		if (order > 0 || (or_at && !order))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void become_folder(const struct visit *visit, struct node *node, const char *path,
			  uint32_t depth)
{
	node->kind = depth ? NODE_FOLDER : NODE_FILES;
	node->subject = first_beyond(visit, path, prefix_length(path, depth), true);
	node->line = depth;
}

static bool climb_folder(struct visit *visit, struct node *node)
{
	if (node->subject >= resolver_file_count(visit->resolver))
		return false;
	const char *path = resolver_file_path(visit->resolver, node->subject);
	size_t length = prefix_length(path, node->line);

	if (!node->line || length == SIZE_MAX ||
	    first_beyond(visit, path, length, true) != node->subject)
		return false;
	become_folder(visit, node, path, node->line - 1);
	return true;
}

static bool climb_file(struct visit *visit, struct node *node)
{
	if (node->subject >= resolver_file_count(visit->resolver) || node->line)
		return false;
	const char *path = resolver_file_path(visit->resolver, node->subject);

	become_folder(visit, node, path, depth_of(path));
	return true;
}

/* A walk over the children of a folder. */
struct children {
	struct node folder;
	uint32_t next;
	uint32_t end;
	struct node child;
	const char *name;
};

static struct children children_of(const struct visit *visit, struct node folder)
{
	const char *path = folder.line ? resolver_file_path(visit->resolver, folder.subject) : "";

	return (struct children){
		.folder = folder,
		.next = folder.subject,
		.end = first_beyond(visit, path, prefix_length(path, folder.line), false),
	};
}

/* Prefix maps can give a file the path of a folder. */
static bool is_also_folder(struct visit *visit, const char *path)
{
	const char *prefix = arena_printf(&visit->arena, "%s/", path);

	return first_beyond(visit, prefix, strlen(prefix), true) !=
	       first_beyond(visit, prefix, strlen(prefix), false);
}

static bool next_child(struct visit *visit, struct children *walk)
{
	if (walk->next >= walk->end || walk->folder.line == MAX_FOLDER_DEPTH)
		return false;
	const char *path = resolver_file_path(visit->resolver, walk->next);
	const char *part = path + prefix_length(path, walk->folder.line);
	size_t length = strcspn(part, "/");
	const char *words = arena_strndup(&visit->arena, part, length);

	walk->child = walk->folder;
	walk->child.subject = walk->next;
	if (part[length]) {
		walk->child.kind = NODE_FOLDER;
		walk->child.line++;
		walk->next = first_beyond(visit, path, (size_t)(part - path) + length + 1, false);
	} else {
		walk->child.kind = NODE_FILE;
		walk->child.line = 0;
		walk->next++;
		if (is_also_folder(visit, path))
			words = arena_printf(&visit->arena, "%s~0", words);
	}
	walk->name = listed_name(words, walk->child.subject, &visit->arena);
	return true;
}

static bool find_in_folder(struct visit *visit, struct node *node, const char *name)
{
	for (struct children walk = children_of(visit, *node); next_child(visit, &walk);) {
		if (str_equal(walk.name, name)) {
			*node = walk.child;
			return true;
		}
	}
	return false;
}

static void list_folder(struct visit *visit, struct node directory, struct content *listing)
{
	for (struct children walk = children_of(visit, directory); next_child(visit, &walk);)
		add_entry(listing, walk.name, walk.child);
}

static struct request file_request(struct visit *visit, struct node node)
{
	return (struct request){
		.kind = POINT_FILE_LINE,
		.file = resolver_file_path(visit->resolver, node.subject),
		.line = node.line,
	};
}

static bool render_file_source(struct visit *visit, struct node directory, struct text *text)
{
	struct request request = file_request(visit, directory);

	return add_source(visit->target, &request, WHOLE_RANGE, text, visit->error);
}

const struct kind files_kind = {
	.name = "file",
	.parent = NODE_ROOT,
	.find = find_in_folder,
	.list = list_folder,
};

const struct kind folder_kind = {
	.climb = climb_folder, .find = find_in_folder, .list = list_folder};

const struct kind file_kind = {
	.climb = climb_file,
	.files = (const struct file_type[]){{.name = "source", .render = render_file_source}, {0}},
};

const struct kind file_line_kind = {.climb = climb_line, .request = file_request};
