/* Ids in, content out: checks each id, holds its image, and keeps what was made. */
#include "fs/tree/tree.h"

#include "fs/tree/navigation.h"
#include "fs/tree/point_cache.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"

static size_t weigh_content(void *content)
{
	return content_trim(content);
}

static void release_content(void *content)
{
	content_release(content);
}

/* What is too large must outlive its lookup, since a read is likely to follow. */
static const struct cache_type content_cache = {sizeof(struct content), 32 << 20, true,
						weigh_content, release_content};
static const struct cache_type unlisted_cache = {sizeof(struct content), 8 << 20, true,
						 weigh_content, release_content};

struct tree {
	struct catalog *catalog;
	struct cache *points;
	struct cache *contents;
	/* For each such file, one entry: its parent's id and its own name. */
	struct cache *unlisted;
};

/* A node by its id; or, with a name, an unlisted file in that directory. */
struct wanted {
	struct tree *tree;
	node_id id;
	const char *name;
};

struct tree *tree_create(const char *image, const struct settings *settings, struct error *error)
{
	struct job job = {0};
	struct job *outer = job_switch(&job);
	struct catalog *catalog = catalog_open(image, settings, MAX_IMAGES, error);

	job_switch(outer);
	if (!catalog)
		return NULL;
	struct tree *tree = xcalloc(1, sizeof(*tree));

	*tree = (struct tree){catalog, cache_create(&point_cache), cache_create(&content_cache),
			      cache_create(&unlisted_cache)};
	return tree;
}

void tree_destroy(struct tree *tree)
{
	cache_destroy(tree->points);
	cache_destroy(tree->contents);
	cache_destroy(tree->unlisted);
	catalog_close(tree->catalog);
	free(tree);
}

void tree_rest(struct tree *tree)
{
	catalog_close_idle(tree->catalog);
}

/* What was read while the image changed, or by a job that failed, is worthless, however well it
 * went. */
static bool end_visit(struct visit *visit, struct node node, bool went_well)
{
	arena_release(&visit->arena);
	return catalog_let_go(visit->catalog, node.image, visit->error) &&
	       job_check(visit->error) && went_well;
}

static bool start_visit(struct tree *tree, node_id id, struct visit *visit, struct error *error)
{
	struct node node = node_unpack(id);

	if (node.kind >= NODE_KIND_COUNT || node_pack(node) != id)
		return error_fail(error, ESTALE, "no such node");
	const struct open_image *image = catalog_hold(tree->catalog, node.image, error);

	if (!image)
		return false;
	*visit = (struct visit){
		.catalog = tree->catalog,
		.points = tree->points,
		.image = image,
		.target = &image->target,
		.resolver = image->target.resolver,
		.error = error,
	};
	return node_exists(visit, node) ||
	       end_visit(visit, node, error_fail(error, ESTALE, "no such node"));
}

/* The numbers of modules depend on which others there are. */
static uint64_t stamp_of(const struct visit *visit, struct node node)
{
	uint64_t stamp = hash_number(visit->image->stamp, NODE_LAYOUT_VERSION);

	if (node.image || node.kind == NODE_MODULES || node.kind == NODE_MODULE_LINK)
		return hash_number(stamp, catalog_modules_stamp(visit->catalog));
	return stamp;
}

static bool make_content(void *context, void *value, struct error *error)
{
	struct content *content = value;
	const struct wanted *wanted = context;
	struct node node = node_unpack(wanted->id);
	struct text *text = &content->text;
	struct visit visit;

	if (!start_visit(wanted->tree, wanted->id, &visit, error))
		return false;
	bool is_made = wanted->name ? render_unlisted(&visit, node, wanted->name, text)
				    : render_node(&visit, node, content);

	/* Source can change from one mount to the next, with no other sign. */
	content->stamp = hash_bytes(stamp_of(&visit, node), text_string(text), text->length);
	return end_visit(&visit, node, is_made);
}

static bool note_name(void *context, void *content, struct error *error)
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

	if (!name)
		return NULL;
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
	bool is_module =
		is_module_root(node) && node.image <= catalog_modules(tree->catalog)->files.count;

	if (is_module)
		node = (struct node){.kind = NODE_MODULES};
	if (!start_visit(tree, is_module ? node_pack(node) : id, &visit, error))
		return false;
	*attributes = (struct attributes){.id = id, .stamp = stamp_of(&visit, node)};
	return end_visit(&visit, node, true);
}

bool tree_stat(struct tree *tree, node_id id, struct attributes *attributes, struct error *error)
{
	if (node_type(id) == NODE_IS_DIRECTORY)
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
	const struct content *noted = cache_hold(tree->unlisted, id, note_name, &wanted, error);

	if (noted)
		cache_let_go(tree->unlisted, noted);
	return noted;
}

bool tree_lookup(struct tree *tree, node_id parent, const char *name, struct attributes *attributes,
		 struct error *error)
{
	struct node directory = node_unpack(parent);
	struct node child = directory;
	struct visit visit;

	if (str_equal(name, "."))
		return tree_stat(tree, parent, attributes, error);
	if (node_type(parent) != NODE_IS_DIRECTORY)
		return error_fail(error, ENOTDIR, "%s", strerror(ENOTDIR));
	if (!start_visit(tree, parent, &visit, error))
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

	if (node_type(parent) != NODE_IS_DIRECTORY || !start_visit(tree, parent, &visit, &error))
		return;
	explain_absence(&visit, directory, name, why);
	if (!end_visit(&visit, directory, true))
		text_truncate(why, 0);
}
