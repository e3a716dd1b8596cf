/*
 * Ids in, content out. A client's id has one of the mount's numbers for its image. This file turns
 * that into a build and the build's own id, and back, and keeps what was made.
 */
#include "fs/tree/tree.h"

#include "fs/shelf/keeper.h"
#include "fs/tree/build_tree.h"
#include "fs/tree/folder_nodes.h"
#include "fs/tree/navigation.h"
#include "fs/tree/point_cache.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"

_Static_assert(NUMBER_BLOCKS <= MAX_IMAGES / NUMBERS_IN_BLOCK, "a lent number fits an id");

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
	struct keeper *keeper;
	struct shelf *shelf;
	struct cache *points;
	struct cache *contents;
	/* For each such file, one entry: its parent's id and its own name. */
	struct cache *unlisted;
};

/* A node that is being worked on. Its address has no build if it is one of a folder's own. */
struct wanted {
	struct tree *tree;
	struct address address;
	node_id id; /* as the client has it; of an unlisted file, its parent's */
};

struct tree *tree_create(const char *image, const struct settings *settings, struct error *error)
{
	struct job job = {0};
	struct job *outer = job_switch(&job);
	struct keeper *keeper = keeper_start(image, settings, MAX_IMAGES, error);

	job_switch(outer);
	if (!keeper)
		return NULL;
	struct tree *tree = xcalloc(1, sizeof(*tree));

	*tree = (struct tree){keeper, keeper_shelf(keeper), cache_create(&point_cache),
			      cache_create(&content_cache), cache_create(&unlisted_cache)};
	return tree;
}

void tree_destroy(struct tree *tree)
{
	cache_destroy(tree->points);
	cache_destroy(tree->contents);
	cache_destroy(tree->unlisted);
	keeper_stop(tree->keeper);
	free(tree);
}

void tree_rest(struct tree *tree)
{
	shelf_rest(tree->shelf);
}

bool tree_is_fixed(const struct tree *tree)
{
	return shelf_kind(tree->shelf) == SHELF_FIXED;
}

void tree_watch(struct tree *tree)
{
	struct job job = {0};
	struct job *outer = job_switch(&job);

	keeper_watch(tree->keeper);
	job_switch(outer);
}

void tree_count_references(struct tree *tree, node_id id, int64_t references)
{
	struct node node = node_unpack(id);

	if (!tree_is_fixed(tree) && node.kind != NODE_UNLISTED && node.image)
		shelf_count_references(tree->shelf, node.image, references);
}

bool tree_names_may_change(const struct tree *tree, node_id directory)
{
	struct node node = node_unpack(directory);

	return tree_is_fixed(tree) ? directory == ROOT_ID : !node.image || node.kind == NODE_ROOT;
}

static node_id with_image(node_id id, uint32_t image)
{
	struct node node = node_unpack(id);

	node.image = image;
	return node_pack(node);
}

static void let_go(const struct wanted *wanted)
{
	if (wanted->address.build)
		shelf_let_go(wanted->tree->shelf, wanted->address.build);
}

/* For a listed node. */
static bool hold(struct tree *tree, node_id id, struct wanted *wanted, struct error *error)
{
	enum shelf_kind kind = shelf_kind(tree->shelf);
	struct node node = node_unpack(id);
	struct address *address = &wanted->address;

	*wanted = (struct wanted){tree, {.points = tree->points, .id = id}, id};
	if (node_pack(node) != id)
		return error_fail(error, ESTALE, "no such node");
	if (kind == SHELF_FOLDER && !node.image)
		return true;
	if (kind == SHELF_FOLLOWING && id == ROOT_ID) {
		address->build = shelf_hold_current(tree->shelf);
		return true;
	}
	address->build = shelf_hold(tree->shelf, node.image, &node.image, error);
	address->id = node_pack(node);
	return address->build;
}

/* The id that a client gets for one of a build's own. */
static bool publish(const struct wanted *wanted, node_id own, node_id *id, struct error *error)
{
	struct shelf *shelf = wanted->tree->shelf;
	uint32_t number;

	*id = own;
	if (own == ROOT_ID && shelf_kind(shelf) != SHELF_FOLDER)
		return true;
	if (!shelf_number(shelf, wanted->address.build, node_unpack(own).image, &number, error))
		return false;
	*id = with_image(own, number);
	return true;
}

static bool is_kernel_in_folder(const struct wanted *wanted)
{
	return shelf_kind(wanted->tree->shelf) == SHELF_FOLDER && wanted->address.build &&
	       wanted->address.id == ROOT_ID;
}

/* A root and its `why` change when the image goes stale. */
static bool tells_of_staleness(const struct address *address)
{
	return !address->name && outlives_image(address->id) &&
	       (address->id == ROOT_ID || node_may_change(node_unpack(address->id)));
}

/* When a node last changed; 0 if it never has. */
static uint64_t changed_at(const struct wanted *wanted)
{
	const struct address *address = &wanted->address;
	struct shelf *shelf = wanted->tree->shelf;
	AUTO_TEXT struct text staleness = {0};
	struct error ignored;

	if (!address->build)
		return shelf_changed_at(shelf);
	if (!tells_of_staleness(address))
		return 0;
	catalog_check(address->build->catalog, 0, &ignored);
	uint64_t stale_since = catalog_tell_staleness(address->build->catalog, &staleness);
	uint64_t served_since = shelf_kind(shelf) == SHELF_FOLLOWING ? shelf_changed_at(shelf) : 0;

	return MAX(stale_since, served_since);
}

static bool make_content(void *context, void *value, struct error *error)
{
	const struct wanted *wanted = context;
	struct content *content = value;

	if (!wanted->address.build) {
		if (!folder_render(wanted->tree->shelf, node_unpack(wanted->id), content, error))
			return false;
		content->stamp = hash_bytes(0, text_string(&content->text), content->text.length);
		return true;
	}
	if (!build_render(&wanted->address, content, error))
		return false;
	provenance_copy(&content->sources);
	vec_each(entry, &content->entries) {
		if (!publish(wanted, entry->id, &entry->id, error))
			return false;
	}
	if (content->entries.count && is_kernel_in_folder(wanted))
		content->entries.items[1].id = node_pack(BY_ID);
	return true;
}

static node_id id_of_unlisted(const struct address *address)
{
	uint64_t serial = address->build->serial;

	return unlisted_id(serial ? hash_number(address->id, serial) : address->id, address->name);
}

static void note_sources(const struct content *content)
{
	vec_each(file, &content->sources)
		provenance_note(file);
}

static const struct content *hold_content(const struct wanted *wanted, struct error *error)
{
	const struct address *address = &wanted->address;
	const struct build *build = address->build;
	const uint64_t parts[] = {address->name ? id_of_unlisted(address) : address->id,
				  build ? build->serial : UINT64_MAX, changed_at(wanted)};

	/* What was made before the image was rewritten must fail like the rest. */
	if (build && !outlives_image(address->id) &&
	    !catalog_check(build->catalog, node_unpack(address->id).image, error))
		return NULL;
	const struct content *content =
		cache_hold(wanted->tree->contents, hash_bytes(0, parts, sizeof(parts)),
			   make_content, (void *)wanted, error);

	if (content)
		note_sources(content);
	return content;
}

static const struct content *open_unlisted(struct tree *tree, node_id id, struct error *error)
{
	const struct content *note = cache_hold(tree->unlisted, id, NULL, NULL, error);
	const struct content *content = NULL;
	struct wanted wanted;

	if (!note)
		return NULL;
	if (hold(tree, note->entries.items->id, &wanted, error)) {
		wanted.address.name = note->text.bytes;
		if (wanted.address.build && id_of_unlisted(&wanted.address) == id)
			content = hold_content(&wanted, error);
		else
			error_set(error, ESTALE, "its directory's number has gone to another");
		let_go(&wanted);
	}
	cache_let_go(tree->unlisted, note);
	return content;
}

const struct content *tree_open(struct tree *tree, node_id id, struct error *error)
{
	struct wanted wanted;

	if (node_unpack(id).kind == NODE_UNLISTED)
		return open_unlisted(tree, id, error);
	if (!hold(tree, id, &wanted, error))
		return NULL;
	const struct content *content = hold_content(&wanted, error);

	let_go(&wanted);
	return content;
}

void tree_close(struct tree *tree, const struct content *content)
{
	cache_let_go(tree->contents, content);
}

void tree_describe(const struct tree *tree, node_id id, const struct content *content,
		   struct attributes *attributes)
{
	struct node node = node_unpack(id);
	bool is_folders = shelf_kind(tree->shelf) == SHELF_FOLDER && !node.image;

	note_sources(content);
	*attributes = (struct attributes){
		.id = id,
		.size = content->text.length,
		.stamp = content->stamp,
		.is_executable =
			(is_folders ? folder_node_is_executable : node_is_executable)(node),
		.may_change = !tree_is_fixed(tree) || (!node.image && node_may_change(node)),
	};
}

static bool stat_content(struct tree *tree, node_id id, const struct content *content,
			 struct attributes *attributes)
{
	if (!content)
		return false;
	tree_describe(tree, id, content, attributes);
	tree_close(tree, content);
	return true;
}

/*
 * A kernel's own directory in a folder does not open it, or `ls -l` would open all. One that is
 * being fetched is waited for at its stat, and not at its lookup: Linux sends one lookup at a time
 * for a directory, so all of by-id would wait with it.
 */
static bool stamp_directory(const struct wanted *wanted, bool is_lookup, uint64_t *stamp,
			    struct error *error)
{
	const struct address *address = &wanted->address;
	const struct build *build = address->build;

	if (!build) {
		*stamp = NODE_LAYOUT_VERSION;
		const struct content *listing = hold_content(wanted, error);

		if (listing)
			tree_close(wanted->tree, listing);
		return listing;
	}
	if (is_kernel_in_folder(wanted)) {
		bool is_there = !build->is_fetched || is_lookup ||
				build_stamp_directory(address, stamp, error);

		*stamp = hash_string(NODE_LAYOUT_VERSION, build->build_id);
		return is_there;
	}
	if (!build_stamp_directory(address, stamp, error))
		return false;
	/* A lent number may go to another module of the same build. */
	if (!tree_is_fixed(wanted->tree))
		*stamp = hash_number(*stamp, node_unpack(address->id).image);
	return true;
}

static bool stat_node(struct tree *tree, node_id id, bool is_lookup, struct attributes *attributes,
		      struct error *error)
{
	struct wanted wanted;

	if (node_type(id) != NODE_IS_DIRECTORY)
		return stat_content(tree, id, tree_open(tree, id, error), attributes);
	if (!hold(tree, id, &wanted, error))
		return false;
	*attributes = (struct attributes){
		.id = id,
		.changed_at = changed_at(&wanted),
		.may_change = !tree_is_fixed(tree) || id == ROOT_ID,
	};
	bool is_there = stamp_directory(&wanted, is_lookup, &attributes->stamp, error);

	let_go(&wanted);
	return is_there;
}

bool tree_stat(struct tree *tree, node_id id, struct attributes *attributes, struct error *error)
{
	return stat_node(tree, id, false, attributes, error);
}

bool tree_check(struct tree *tree, node_id id, struct error *error)
{
	struct wanted wanted;

	if (!hold(tree, id, &wanted, error))
		return false;
	const struct address *address = &wanted.address;
	bool is_sound =
		!address->build || outlives_image(address->id) ||
		catalog_check(address->build->catalog, node_unpack(address->id).image, error);

	let_go(&wanted);
	return is_sound;
}

static bool note_name(void *context, void *content, struct error *error)
{
	const struct wanted *wanted = context;

	(void)error;
	add_entry(content, wanted->address.name, node_unpack(wanted->id));
	return true;
}

static bool stat_unlisted(struct wanted *wanted, struct attributes *attributes, struct error *error)
{
	struct tree *tree = wanted->tree;
	node_id id = id_of_unlisted(&wanted->address);

	if (!stat_content(tree, id, hold_content(wanted, error), attributes))
		return false;
	const struct content *noted = cache_hold(tree->unlisted, id, note_name, wanted, error);

	if (noted)
		cache_let_go(tree->unlisted, noted);
	return noted;
}

static bool look_up_in(struct wanted *directory, const char *name, struct attributes *attributes,
		       struct error *error)
{
	struct tree *tree = directory->tree;
	struct node node = node_unpack(directory->id);
	node_id child;

	if (!directory->address.build)
		return folder_find(tree->shelf, &node, name, error) &&
		       stat_node(tree, node_pack(node), true, attributes, error);
	if (is_kernel_in_folder(directory) && str_equal(name, ".."))
		return tree_stat(tree, node_pack(BY_ID), attributes, error);
	if (!build_find(&directory->address, name, &child, error))
		return false;
	if (child)
		return publish(directory, child, &child, error) &&
		       tree_stat(tree, child, attributes, error);
	directory->address.name = name;
	return stat_unlisted(directory, attributes, error);
}

bool tree_lookup(struct tree *tree, node_id parent, const char *name, struct attributes *attributes,
		 struct error *error)
{
	struct wanted directory;

	if (str_equal(name, "."))
		return stat_node(tree, parent, true, attributes, error);
	if (node_type(parent) != NODE_IS_DIRECTORY)
		return error_fail(error, ENOTDIR, "%s", strerror(ENOTDIR));
	if (!hold(tree, parent, &directory, error))
		return false;
	bool is_found = look_up_in(&directory, name, attributes, error);

	let_go(&directory);
	return is_found;
}

void tree_explain(struct tree *tree, node_id parent, const char *name, struct text *why)
{
	struct wanted directory;
	struct error error;

	if (node_type(parent) != NODE_IS_DIRECTORY || !hold(tree, parent, &directory, &error))
		return;
	if (directory.address.build)
		build_explain(&directory.address, name, why);
	let_go(&directory);
}
