/* The files at the root of the tree and of each module, and all/. */
#include "fs/mount_options.h"

#include "fs/pages/pages.h"
#include "fs/tree/kind.h"
#include <limits.h>
#include <unistd.h>

static bool is_mounted_image(const struct visit *visit, struct node root)
{
	(void)visit;
	return !root.image;
}

static bool is_open(const struct visit *visit, struct node root)
{
	(void)root;
	return visit->resolver;
}

static bool has_something_to_say(const struct visit *visit, struct node root)
{
	AUTO_TEXT struct text staleness = {0};

	if (!root.image)
		catalog_tell_staleness(visit->catalog, &staleness);
	return staleness.length || !is_open(visit, root) ||
	       resolver_warnings(visit->resolver)->count;
}

static bool add_line(struct text *text, const char *line)
{
	text_add_clean(text, line ? line : "-");
	text_add(text, "\n");
	return true;
}

static bool render_readme(struct visit *visit, struct node root, struct text *text)
{
	(void)visit, (void)root;
	text_add(text, tree_readme);
	return true;
}

static bool render_apply(struct visit *visit, struct node root, struct text *text)
{
	(void)visit, (void)root;
	text_add(text, apply_script);
	return true;
}

static bool render_arch(struct visit *visit, struct node root, struct text *text)
{
	(void)root;
	return add_line(text, visit->target->image->arch->name);
}

static bool render_release(struct visit *visit, struct node root, struct text *text)
{
	(void)root;
	return add_line(text, visit->target->image->release);
}

static bool render_build_id(struct visit *visit, struct node root, struct text *text)
{
	(void)root;
	return add_line(text, visit->target->image->build_id);
}

static bool render_registers(struct visit *visit, struct node root, struct text *text)
{
	const struct arch *arch = visit->target->image->arch;

	(void)root;
	for (const struct register_name *known = arch->registers; known->name; known++) {
		if (known->dwarf != NO_REGISTER &&
		    arch_register_name(arch, known->dwarf) == known->name)
			text_printf(text, "%u\t%%%s\n", known->dwarf, known->name);
	}
	return true;
}

static bool is_mounted_kernel(const struct visit *visit, struct node root)
{
	return !root.image && visit->target->image->kind != IMAGE_PROGRAM;
}

static bool render_limits(struct visit *visit, struct node root, struct text *text)
{
	(void)root;
	add_limits(visit->target, text);
	return image_check(visit->target->image, visit->error);
}

static bool render_mount_options(struct visit *visit, struct node root, struct text *text)
{
	(void)root;
	text_add(text, catalog_settings(visit->catalog)->mount_options ?: "");
	return true;
}

/* For `apply`, which needs the very probefs that has made the probes. */
static bool render_program(struct visit *visit, struct node root, struct text *text)
{
	char path[PATH_MAX] = "";

	(void)visit, (void)root;
	return add_line(text, readlink("/proc/self/exe", path, sizeof(path) - 1) > 0 ? path : NULL);
}

static bool render_why(struct visit *visit, struct node root, struct text *text)
{
	if (!is_open(visit, root))
		return add_line(text, visit->image->problem);
	if (!root.image)
		catalog_tell_staleness(visit->catalog, text);
	vec_each(warning, resolver_warnings(visit->resolver))
		add_line(text, *warning);
	return true;
}

static bool has_kprobes(const struct visit *visit, struct node all)
{
	(void)all;
	return tracefs_format(visit->target) == &kprobe_format;
}

static bool has_uprobes(const struct visit *visit, struct node all)
{
	return !has_kprobes(visit, all);
}

static bool render_all(struct visit *visit, struct node all, struct text *text)
{
	(void)all;
	add_event_cache(visit->target, text);
	return true;
}

static const struct file_type root_files[] = {
	{"README", is_mounted_image, .render = render_readme},
	{"arch", is_mounted_image, .render = render_arch},
	{"release", is_mounted_image, .render = render_release},
	{"build-id", is_open, .render = render_build_id},
	{"regs", is_mounted_image, .render = render_registers},
	{"apply", is_mounted_image, render_apply, .is_executable = true},
	{"limits", is_mounted_kernel, render_limits, .is_unlisted = true},
	{"program", is_mounted_image, render_program, .is_unlisted = true},
	{"why", has_something_to_say, render_why, .may_change = true},
	{MOUNT_OPTIONS_FILE, is_mounted_image, render_mount_options, .is_unlisted = true},
	{0},
};

static const struct file_type all_files[] = {
	{"kprobe", has_kprobes, .render = render_all},
	{"uprobe", has_uprobes, .render = render_all},
	{0},
};

const struct kind root_kind = {.files = root_files};
const struct kind all_kind = {.name = "all", .parent = NODE_ROOT, .files = all_files};
