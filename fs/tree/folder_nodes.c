#include "fs/tree/folder_nodes.h"

#include "fs/mount_options.h"
#include "fs/pages/pages.h"

/* The root's files, by leaf. */
enum {
	LEAF_README = 1,
	LEAF_APPLY,
	LEAF_WHY,
	LEAF_MOUNT_OPTIONS,
	LEAF_COUNT,
};

static const char *const leaf_names[LEAF_COUNT] = {NULL, "README", "apply", "why",
						   MOUNT_OPTIONS_FILE};

/* The folder's builds, held for one operation. */
struct view {
	struct shelf *shelf;
	build_vec builds;
	string_vec releases; /* of those that have one, in order */
	struct arena arena;
};

static void open_view(struct view *view, struct shelf *shelf)
{
	*view = (struct view){.shelf = shelf};
	view->builds = shelf_hold_all(shelf, &view->arena);
	vec_each(build, &view->builds) {
		if ((*build)->release)
			vec_push(&view->arena, &view->releases, (*build)->release);
	}
	vec_sort(&view->releases, compare_strings);
}

static void close_view(struct view *view)
{
	vec_each(build, &view->builds)
		shelf_let_go(view->shelf, *build);
	arena_release(&view->arena);
}

static bool has_link(const struct view *view, const struct build *build)
{
	const string_vec *releases = &view->releases;

	if (!build->release)
		return false;
	size_t next = 1 + partition_point(releases->items, releases->count, release,
					  strcmp(*release, build->release) < 0);

	return next == releases->count || !str_equal(releases->items[next], build->release);
}

static struct node link_of(const struct build *build)
{
	return (struct node){.kind = NODE_RELEASE_LINK, .subject = build->serial % MAX_SUBJECTS};
}

static void add_why(const struct view *view, struct text *text)
{
	if (!view->builds.count)
		text_add(text, "the directory has no kernel yet: put a vmlinux, a build tree or an "
			       "unpacked debug package in it\n");
	shelf_tell_passed_over(view->shelf, text);
	vec_each(build, &view->builds) {
		if (!(*build)->release || has_link(view, *build))
			continue;
		text_add_clean(text, (*build)->path);
		text_printf(text, ": is only by-id/%s, since several kernels have the release %s\n",
			    (*build)->build_id, (*build)->release);
	}
}

static bool has_leaf(const struct view *view, uint32_t leaf)
{
	AUTO_TEXT struct text why = {0};

	if (leaf != LEAF_WHY)
		return leaf < LEAF_COUNT;
	add_why(view, &why);
	return why.length;
}

static void list_root(const struct view *view, struct content *listing)
{
	for (uint32_t leaf = LEAF_README; leaf < LEAF_MOUNT_OPTIONS; leaf++) {
		if (has_leaf(view, leaf))
			add_entry(listing, leaf_names[leaf], (struct node){.leaf = leaf});
	}
	add_entry(listing, "by-id", BY_ID);
	add_entry(listing, "by-release", (struct node){.kind = NODE_BY_RELEASE});
}

static void list_directory(const struct view *view, struct node directory, struct content *listing)
{
	add_entry(listing, ".", directory);
	add_entry(listing, "..", (struct node){.kind = NODE_ROOT});
	if (directory.kind == NODE_ROOT)
		list_root(view, listing);
	vec_each(build, &view->builds) {
		struct node root = {.kind = NODE_ROOT};
		struct error ignored;

		if (directory.kind == NODE_BY_RELEASE && has_link(view, *build))
			add_entry(listing, (*build)->release, link_of(*build));
		if (directory.kind == NODE_BY_ID &&
		    shelf_number(view->shelf, *build, 0, &root.image, &ignored))
			add_entry(listing, (*build)->build_id, root);
	}
}

static bool render_link(const struct view *view, struct node link, struct text *text)
{
	vec_each(build, &view->builds) {
		if (node_pack(link_of(*build)) == node_pack(link) && has_link(view, *build))
			text_printf(text, "../by-id/%s", (*build)->build_id);
	}
	return text->length;
}

static bool render(const struct view *view, struct node node, struct content *content)
{
	if (node.kind == NODE_RELEASE_LINK)
		return render_link(view, node, &content->text);
	if (node_pack(node) != node_pack((struct node){.kind = node.kind, .leaf = node.leaf}))
		return false;
	if (node.kind != NODE_ROOT &&
	    (node.leaf || (node.kind != NODE_BY_ID && node.kind != NODE_BY_RELEASE)))
		return false;
	if (!node.leaf)
		list_directory(view, node, content);
	else if (node.leaf == LEAF_README)
		text_add(&content->text, folder_readme);
	else if (node.leaf == LEAF_APPLY)
		text_add(&content->text, apply_script);
	else if (node.leaf == LEAF_WHY)
		add_why(view, &content->text);
	else if (node.leaf == LEAF_MOUNT_OPTIONS)
		text_add(&content->text, shelf_settings(view->shelf)->mount_options ?: "");
	return has_leaf(view, node.leaf);
}

bool folder_render(struct shelf *shelf, struct node node, struct content *content,
		   struct error *error)
{
	struct view view;

	open_view(&view, shelf);
	bool is_there = render(&view, node, content);

	close_view(&view);
	return is_there || error_fail(error, ESTALE, "no such node");
}

static bool find_kernel(struct shelf *shelf, struct node *node, const char *build_id,
			struct error *error)
{
	struct build *build = shelf_hold_by_id(shelf, build_id, error);

	if (!build)
		return false;
	node->kind = NODE_ROOT;
	bool has_number = shelf_number(shelf, build, 0, &node->image, error);

	shelf_let_go(shelf, build);
	return has_number;
}

static bool find_listed(const struct content *listing, struct node *node, const char *name)
{
	vec_each(entry, &listing->entries) {
		if (str_equal(listing->text.bytes + entry->name, name)) {
			*node = node_unpack(entry->id);
			return true;
		}
	}
	return false;
}

bool folder_find(struct shelf *shelf, struct node *node, const char *name, struct error *error)
{
	struct content listing = {0};

	if (node_pack(*node) == node_pack(BY_ID) && !str_equal(name, ".."))
		return find_kernel(shelf, node, name, error);
	if (node_pack(*node) == ROOT_ID && str_equal(name, leaf_names[LEAF_MOUNT_OPTIONS])) {
		node->leaf = LEAF_MOUNT_OPTIONS;
		return true;
	}
	/* Every path begins with this one, so it must not take a look at all kernels. */
	if (node_pack(*node) == ROOT_ID && str_equal(name, "by-id")) {
		*node = BY_ID;
		return true;
	}
	bool is_found =
		folder_render(shelf, *node, &listing, error) &&
		(find_listed(&listing, node, name) ||
		 error_fail(
			 error, ENOENT, "%s",
			 node->kind == NODE_BY_RELEASE
				 ? "no kernel has that release, or several have; see by-id"
				 : "this is a directory of kernels; each one's tree is in by-id"));

	content_release(&listing);
	return is_found;
}

bool folder_node_is_executable(struct node node)
{
	return node.kind == NODE_ROOT && node.leaf == LEAF_APPLY;
}
