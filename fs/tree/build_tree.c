/* Checks each id, and holds its image while it is worked on. */
#include "fs/tree/build_tree.h"

#include "fs/tree/navigation.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"

bool outlives_image(node_id id)
{
	struct node node = node_unpack(id);

	return node.kind == NODE_ROOT && !node.image;
}

/* What was read while the image changed, or by a job that failed, is worthless, however well it
 * went. */
static bool end_visit(struct visit *visit, node_id id, bool went_well)
{
	struct error change;
	bool is_sound = catalog_let_go(visit->catalog, node_unpack(id).image, &change) ||
			outlives_image(id);

	arena_release(&visit->arena);
	if (!is_sound)
		*visit->error = change;
	return is_sound && job_check(visit->error) && went_well;
}

/* A kernel that debuginfod does not give is absent, whatever the cause. */
static const struct open_image *hold_image(const struct build *build, node_id id,
					   struct error *error)
{
	const struct open_image *image =
		outlives_image(id) ? catalog_hold_as_it_was(build->catalog, error)
				   : catalog_hold(build->catalog, node_unpack(id).image, error);

	if (!image && job_check(error) && !catalog_is_open(build->catalog))
		error->code = build->is_fetched ? ENOENT : EIO;
	return image;
}

static bool start_visit(const struct address *address, node_id id, struct visit *visit,
			struct error *error)
{
	struct node node = node_unpack(id);

	if (node.kind >= NODE_KIND_COUNT || node_pack(node) != id)
		return error_fail(error, ESTALE, "no such node");
	const struct open_image *image = hold_image(address->build, id, error);

	if (!image)
		return false;
	*visit = (struct visit){
		.catalog = address->build->catalog,
		.points = address->points,
		.image = image,
		.target = &image->target,
		.resolver = image->target.resolver,
		.error = error,
	};
	return node_exists(visit, node) ||
	       end_visit(visit, id, error_fail(error, ESTALE, "no such node"));
}

/* The numbers of modules depend on which others there are. */
static uint64_t stamp_of(const struct visit *visit, struct node node)
{
	uint64_t stamp = hash_number(visit->image->stamp, NODE_LAYOUT_VERSION);

	if (node.image || node.kind == NODE_MODULES || node.kind == NODE_MODULE_LINK)
		return hash_number(stamp, catalog_modules_stamp(visit->catalog));
	return stamp;
}

bool build_render(const struct address *address, struct content *content, struct error *error)
{
	struct node node = node_unpack(address->id);
	struct text *text = &content->text;
	struct visit visit;

	if (!start_visit(address, address->id, &visit, error))
		return false;
	bool is_made = address->name ? render_unlisted(&visit, node, address->name, text)
				     : render_node(&visit, node, content);

	/* Source can change from one mount to the next, with no other sign. */
	content->stamp = hash_bytes(stamp_of(&visit, node), text_string(text), text->length);
	return end_visit(&visit, address->id, is_made);
}

bool build_stamp_directory(const struct address *address, uint64_t *stamp, struct error *error)
{
	struct node node = node_unpack(address->id);
	/* A module's own directory does not open it: `ls -l module` would open thousands. */
	node_id id =
		is_module_root(node) ? node_pack((struct node){.kind = NODE_MODULES}) : address->id;
	struct visit visit;

	if (!start_visit(address, id, &visit, error))
		return false;
	*stamp = stamp_of(&visit, node_unpack(id));
	return end_visit(&visit, id,
			 !is_module_root(node) ||
				 node.image <= catalog_modules(visit.catalog)->files.count ||
				 error_fail(error, ESTALE, "no such module"));
}

bool build_find(const struct address *directory, const char *name, node_id *child,
		struct error *error)
{
	struct node node = node_unpack(directory->id);
	struct visit visit;

	if (!start_visit(directory, directory->id, &visit, error))
		return false;
	*child = find_child(&visit, &node, name) ? node_pack(node) : 0;
	return end_visit(&visit, directory->id, true);
}

void build_explain(const struct address *directory, const char *name, struct text *why)
{
	struct error error;
	struct visit visit;

	if (!start_visit(directory, directory->id, &visit, &error))
		return;
	explain_absence(&visit, node_unpack(directory->id), name, why);
	if (!end_visit(&visit, directory->id, true))
		text_truncate(why, 0);
}
