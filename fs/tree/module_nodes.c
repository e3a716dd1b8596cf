/* module/: the root of each module's own tree. Nothing here opens one. */
#include "fs/tree/entry_names.h"
#include "fs/tree/kind.h"

static bool is_kernel(const struct visit *visit, struct node root)
{
	return !root.image && visit->target->image->kind == IMAGE_KERNEL;
}

static const char *module_entry_name(struct visit *visit, uint32_t image)
{
	return listed_name(catalog_modules(visit->catalog)->files.items[image - 1].name, image,
			   &visit->arena);
}

static bool is_module(struct visit *visit, uint32_t image)
{
	return image && image <= catalog_modules(visit->catalog)->files.count;
}

static bool find_module(struct visit *visit, struct node *node, const char *name)
{
	uint32_t image = number_in_name(name);

	if (!is_module(visit, image) || !str_equal(name, module_entry_name(visit, image)))
		image = module_list_find(catalog_modules(visit->catalog), name) + 1;
	if (!is_module(visit, image))
		return false;
	if (str_equal(name, module_entry_name(visit, image)))
		*node = (struct node){.kind = NODE_ROOT, .image = image};
	else
		*node = (struct node){.kind = NODE_MODULE_LINK, .subject = image};
	return true;
}

static void list_modules(struct visit *visit, struct node directory, struct content *listing)
{
	(void)directory;
	for (uint32_t image = 1; is_module(visit, image); image++)
		add_entry(listing, module_entry_name(visit, image),
			  (struct node){.kind = NODE_ROOT, .image = image});
}

static bool climb_link(struct visit *visit, struct node *node)
{
	uint32_t image = node->subject;

	node->kind = NODE_MODULES;
	node->subject = 0;
	return is_module(visit, image);
}

static const char *link_target(struct visit *visit, struct node link)
{
	return module_entry_name(visit, link.subject);
}

const struct kind modules_kind = {
	.name = "module",
	.parent = NODE_ROOT,
	.exists = is_kernel,
	.find = find_module,
	.list = list_modules,
};

const struct kind module_link_kind = {.climb = climb_link, .target = link_target};
