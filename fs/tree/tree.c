/* Ids in, content out: checks each id, holds its image, and keeps what was made. */
#include "fs/tree/tree.h"

#include "fs/tree/navigation.h"
#include "resolver/base/hash.h"

enum {
	CONTENT_BUDGET = 32 << 20,
	UNLISTED_BUDGET = 8 << 20,
};

struct tree {
	struct images *images;
	struct cache *contents;
	struct cache
		*unlisted; /* for each such file, one entry: its parent's id and its own name */
};

/* A node by its id; or, with a name, an unlisted file in that directory. */
struct wanted {
	struct tree *tree;
	node_id id;
	const char *name;
};

struct tree *tree_create(const char *image, const struct settings *settings, struct error *error)
{
	struct images *images = images_open(image, settings, error);

	if (!images)
		return NULL;
	struct tree *tree = xcalloc(1, sizeof(*tree));

	*tree = (struct tree){images, cache_create(CONTENT_BUDGET), cache_create(UNLISTED_BUDGET)};
	return tree;
}

void tree_destroy(struct tree *tree)
{
	cache_destroy(tree->contents);
	cache_destroy(tree->unlisted);
	images_close(tree->images);
	free(tree);
}

void tree_rest(struct tree *tree)
{
	images_close_idle(tree->images);
}

/* What was read while the image changed is worthless, however well it went. */
static bool end_visit(struct visit *visit, struct node node, bool went_well)
{
	arena_release(&visit->arena);
	return images_let_go(visit->images, node.image, visit->error) && went_well;
}

static bool start_visit(struct tree *tree, struct node node, struct visit *visit,
			struct error *error)
{
	if (node.kind >= NODE_KIND_COUNT)
		return fail(error, ESTALE, "no such node");
	const struct open_image *image = images_hold(tree->images, node.image, error);

	if (!image)
		return false;
	*visit = (struct visit){tree->images,		image, &image->target,
				image->target.resolver, {0},   error};
	return node_exists(visit, node) ||
	       end_visit(visit, node, fail(error, ESTALE, "no such node"));
}

/* The numbers of modules depend on which others there are. */
static uint64_t stamp_of(const struct visit *visit, struct node node)
{
	if (node.image || node.kind == NODE_MODULES || node.kind == NODE_MODULE_LINK)
		return hash_number(visit->image->stamp, images_modules_stamp(visit->images));
	return visit->image->stamp;
}

static bool make_content(void *context, struct content *content, struct error *error)
{
	const struct wanted *wanted = context;
	struct node node = node_unpack(wanted->id);
	struct text *text = &content->text;
	struct visit visit;

	if (!start_visit(wanted->tree, node, &visit, error))
		return false;
	bool is_made = wanted->name ? render_unlisted(&visit, node, wanted->name, text)
				    : render_node(&visit, node, content);

	/* Source can change from one mount to the next, with no other sign. */
	content->stamp = hash_bytes(stamp_of(&visit, node), text_string(text), text->length);
	return end_visit(&visit, node, is_made);
}

static bool note_name(void *context, struct content *content, struct error *error)
{
	const struct wanted *wanted = context;

	(void)error;
	add_entry(content, wanted->name, node_unpack(wanted->id));
	return true;
}

const struct content *tree_open(struct tree *tree, node_id id, struct error *error)
{
	struct wanted wanted = {tree, id, NULL};

	if (node_unpack(id).kind != NODE_UNLISTED)
		return cache_hold(tree->contents, id, make_content, &wanted, error);
	const struct content *name = cache_hold(tree->unlisted, id, NULL, NULL, error);

	if (!name) {
		error_set(error, ESTALE, "the name has been forgotten");
		return NULL;
	}
	wanted = (struct wanted){tree, name->entries.items->id, name->text.bytes};
	const struct content *content =
		cache_hold(tree->contents, id, make_content, &wanted, error);

	cache_let_go(tree->unlisted, name);
	return content;
}

void tree_close(struct tree *tree, const struct content *content)
{
	cache_let_go(tree->contents, content);
}

static bool stat_content(struct tree *tree, node_id id, const struct content *content,
			 struct attributes *attributes)
{
	if (!content)
		return false;
	*attributes = (struct attributes){id, content->text.length, content->stamp,
					  node_is_executable(node_unpack(id))};
	tree_close(tree, content);
	return true;
}

static bool stat_directory(struct tree *tree, node_id id, struct attributes *attributes,
			   struct error *error)
{
	struct node node = node_unpack(id);
	struct visit visit;

	/* A module's own directory does not open it: `ls -l module` would open thousands. */
	if (is_module_root(node) && node.image <= images_modules(tree->images)->files.count)
		node = (struct node){.kind = NODE_MODULES};
	if (!start_visit(tree, node, &visit, error))
		return false;
	*attributes = (struct attributes){.id = id, .stamp = stamp_of(&visit, node)};
	return end_visit(&visit, node, true);
}

bool tree_stat(struct tree *tree, node_id id, struct attributes *attributes, struct error *error)
{
	if (node_type(id) == TYPE_DIRECTORY)
		return stat_directory(tree, id, attributes, error);
	return stat_content(tree, id, tree_open(tree, id, error), attributes);
}

static bool stat_unlisted(struct tree *tree, node_id parent, const char *name,
			  struct attributes *attributes, struct error *error)
{
	struct wanted wanted = {tree, parent, name};
	node_id id = unlisted_id(parent, name);

	if (!stat_content(tree, id, cache_hold(tree->contents, id, make_content, &wanted, error),
			  attributes))
		return false;
	cache_let_go(tree->unlisted, cache_hold(tree->unlisted, id, note_name, &wanted, error));
	return true;
}

bool tree_lookup(struct tree *tree, node_id parent, const char *name, struct attributes *attributes,
		 struct error *error)
{
	struct node directory = node_unpack(parent);
	struct node child = directory;
	struct visit visit;

	if (equal(name, "."))
		return tree_stat(tree, parent, attributes, error);
	if (node_type(parent) != TYPE_DIRECTORY)
		return fail(error, ENOTDIR, "%s", strerror(ENOTDIR));
	if (!start_visit(tree, directory, &visit, error))
		return false;
	bool is_listed = find_child(&visit, &child, name);

	if (!end_visit(&visit, directory, true))
		return false;
	return is_listed ? tree_stat(tree, node_pack(child), attributes, error)
			 : stat_unlisted(tree, parent, name, attributes, error);
}

void tree_explain(struct tree *tree, node_id parent, const char *name, struct text *why)
{
	struct node directory = node_unpack(parent);
	struct error error;
	struct visit visit;

	if (node_type(parent) != TYPE_DIRECTORY || !start_visit(tree, directory, &visit, &error))
		return;
	explain_absence(&visit, directory, name, why);
	if (!end_visit(&visit, directory, true))
		text_truncate(why, 0);
}
