#include "fs/tree/navigation.h"

#include "fs/tree/entry_names.h"
#include "fs/tree/point_files.h"

static const struct format *leaf_format(struct node node)
{
	bool is_format = node.leaf && node.leaf <= MAX_FORMATS && kind_of(node.kind)->request;

	return is_format ? format_at(node.leaf - 1) : NULL;
}

/* A point's own files follow its formats. */
static uint32_t first_file_leaf(const struct kind *kind)
{
	return 1 + (kind->request ? MAX_FORMATS : 0);
}

static const struct file_type *leaf_file(struct node node)
{
	const struct kind *kind = kind_of(node.kind);
	uint32_t leaf = first_file_leaf(kind);

	for (const struct file_type *file = kind->files; file && file->name; file++) {
		if (leaf++ == node.leaf)
			return file;
	}
	return NULL;
}

static struct node directory_of(struct node node)
{
	node.leaf = 0;
	return node;
}

static bool has_file(const struct visit *visit, struct node node)
{
	const struct file_type *file = leaf_file(node);

	return file && (!file->exists || file->exists(visit, directory_of(node)));
}

static bool has_subdirectory(const struct visit *visit, struct node directory, enum node_kind child)
{
	const struct kind *kind = kind_of(child);

	return kind->name && kind->parent == directory.kind && visit->resolver &&
	       (!kind->exists || kind->exists(visit, directory));
}

bool is_module_root(struct node node)
{
	return node.image && node_pack(node) == node_pack((struct node){.image = node.image});
}

bool node_is_executable(struct node node)
{
	return node.kind < NODE_KIND_COUNT && leaf_file(node) && leaf_file(node)->is_executable;
}

bool node_may_change(struct node node)
{
	return node.kind < NODE_KIND_COUNT && leaf_file(node) && leaf_file(node)->may_change;
}

/* For any directory but a root. */
static bool climb(struct visit *visit, struct node *node)
{
	enum node_kind kind = node->kind;

	if (kind_of(kind)->climb)
		return visit->resolver && kind_of(kind)->climb(visit, node);
	node->kind = kind_of(kind)->parent;
	return has_subdirectory(visit, *node, kind);
}

/* Each step up checks and clears its own numbers, so any that are left were made up. */
bool node_exists(struct visit *visit, struct node node)
{
	struct node above = directory_of(node);

	while (above.kind != NODE_ROOT) {
		if (!climb(visit, &above))
			return false;
	}
	if (node_pack(above) != ROOT_ID && !is_module_root(above))
		return false;
	return !node.leaf || leaf_format(node) || has_file(visit, node);
}

static struct node parent_of(struct visit *visit, struct node directory)
{
	if (directory.kind == NODE_ROOT)
		return (struct node){.kind = directory.image ? NODE_MODULES : NODE_ROOT};
	climb(visit, &directory);
	return directory;
}

bool find_child(struct visit *visit, struct node *node, const char *name)
{
	const struct kind *kind = kind_of(node->kind);
	struct node child = *node;

	if (str_equal(name, "..")) {
		*node = parent_of(visit, *node);
		return true;
	}
	for (child.leaf = 1; child.leaf <= MAX_LEAVES; child.leaf++) {
		if (leaf_format(child)
			    ? str_equal(name, leaf_format(child)->name)
			    : has_file(visit, child) && str_equal(name, leaf_file(child)->name)) {
			*node = child;
			return true;
		}
	}
	for (enum node_kind other = 0; other < NODE_KIND_COUNT; other++) {
		if (has_subdirectory(visit, *node, other) &&
		    str_equal(name, kind_of(other)->name)) {
			node->kind = other;
			return true;
		}
	}
	return kind->find && kind->find(visit, node, name);
}

static void list_directory(struct visit *visit, struct node directory, struct content *listing)
{
	const struct kind *kind = kind_of(directory.kind);

	add_entry(listing, ".", directory);
	add_entry(listing, "..", parent_of(visit, directory));
	if (kind->request)
		list_formats(visit, directory, listing);
	for (struct node file = directory; ++file.leaf <= MAX_LEAVES;) {
		if (has_file(visit, file) && !leaf_file(file)->is_unlisted)
			add_entry(listing, leaf_file(file)->name, file);
	}
	for (enum node_kind other = 0; other < NODE_KIND_COUNT; other++) {
		if (has_subdirectory(visit, directory, other))
			add_entry(listing, kind_of(other)->name, with_kind(directory, other));
	}
	if (kind->list)
		kind->list(visit, directory, listing);
}

bool render_node(struct visit *visit, struct node node, struct content *content)
{
	if (leaf_format(node))
		return render_format(visit, directory_of(node), leaf_format(node), &content->text);
	if (node.leaf)
		return leaf_file(node)->render(visit, directory_of(node), &content->text);
	if (kind_of(node.kind)->target)
		text_add(&content->text, kind_of(node.kind)->target(visit, node));
	else
		list_directory(visit, node, content);
	return true;
}

bool render_unlisted(struct visit *visit, struct node directory, const char *name,
		     struct text *text)
{
	const struct kind *kind = kind_of(directory.kind);

	if (kind->render_unlisted)
		return kind->render_unlisted(visit, directory, name, text);
	if (kind->request)
		return render_argument_list(visit, directory, name, text);
	return error_fail(visit->error, ENOENT, "%s",
			  visit->image->problem ? visit->image->problem : strerror(ENOENT));
}

static void suggest_entry(struct visit *visit, struct node directory, const char *name,
			  struct text *why)
{
	struct content listing = {0};
	struct nearest nearest = {.typed = name};

	kind_of(directory.kind)->list(visit, directory, &listing);
	vec_each(entry, &listing.entries)
		nearest_consider(&nearest, listing.text.bytes + entry->name);
	if (nearest.count) {
		error_set(visit->error, ENOENT, "there is no '%s' here%s", name,
			  nearest_question(&nearest, &visit->arena));
		render_mistake(visit, &why_format, why);
	}
	content_release(&listing);
}

void explain_absence(struct visit *visit, struct node directory, const char *name, struct text *why)
{
	const struct kind *kind = kind_of(directory.kind);
	size_t length = strcspn(name, ",");
	const struct format *format = format_at(format_named(name, length));
	struct query query = {0};

	if (kind->request && format && format->takes_filter && name[length]) {
		const char *list = name + length + 1;

		take_filter(&list, &visit->arena);
		explain_absence(visit, directory, arena_printf(&visit->arena, "why,%s", list), why);
	} else if (kind->request && format && format->takes_filter) {
		text_add(why, "name a filter too: filter,FILTER[,VALUE...]\n");
	} else if (kind->request && format && format_suits(format, visit->target)) {
		if (name[length])
			render_argument_list(visit, directory,
					     arena_printf(&visit->arena, "why%s", name + length),
					     why);
		else
			render_format(visit, directory, &why_format, why);
	} else if (directory.kind == NODE_QUERY) {
		if (format_at(directory.subject)->takes_filter)
			take_filter(&name, &visit->arena);
		directory.subject = format_named(why_format.name, strlen(why_format.name));
		render_unlisted(visit, directory, name, why);
	} else if (kind->guess && kind->guess(visit, directory, name, &query.request)) {
		render_query(visit, &why_format, &query, why);
	} else if (kind->miss) {
		kind->miss(visit, directory, name);
		render_mistake(visit, &why_format, why);
	} else if (kind->list && !kind->request) {
		suggest_entry(visit, directory, name, why);
	}
}
