#include "resolver/locate/modules.h"

#include <sys/stat.h>
#include <unistd.h>

#include "resolver/base/hash.h"
#include "resolver/base/text.h"
#include "resolver/boot/snapshot.h"
#include "resolver/image/identity.h"
#include "resolver/locate/file_state.h"
#include "resolver/locate/folders.h"
#include "resolver/locate/gather.h"

/* Of several files for one name the first is the module, as it would be for modprobe. */
enum standing {
	STANDING_UPDATE,
	STANDING_PLAIN,
	STANDING_DEBUG,
	STANDING_SNAPSHOT,
};

struct found_file {
	const char *name;
	const char *path;
	enum standing standing;
	size_t folder;
	uint64_t stamp;
};

struct walk {
	VEC(struct found_file) found;
	size_t folder;
	struct arena *arena;
};

static void add_folder(string_vec *folders, const char *path, struct arena *arena)
{
	if (!path_is_folder(path))
		return;
	path = path_absolute(path, arena);
	vec_each(known, folders) {
		if (str_equal(*known, path))
			return;
	}
	vec_push(arena, folders, path);
}

static void add_installed(string_vec *folders, const char *root, const char *release,
			  struct arena *arena)
{
	static const char *const places[] = {
		"lib/modules",
		"usr/lib/modules",
		"usr/lib/debug/lib/modules",
		"usr/lib/debug/usr/lib/modules",
	};

	for (size_t i = 0; root && release && i < COUNT_OF(places); i++)
		add_folder(folders, arena_printf(arena, "%s/%s/%s", root, places[i], release),
			   arena);
}

static void add_given(string_vec *folders, const char *given, const char *release,
		      struct arena *arena)
{
	given = path_absolute(given, arena);
	/* A root, or a lib/modules, may hold the modules of other kernels too. */
	add_installed(folders, given, release, arena);
	if (release)
		add_folder(folders, arena_printf(arena, "%s/%s", given, release), arena);
	if (!folders->count)
		add_folder(folders, given, arena);
	if (release && str_equal(path_base(given), release))
		add_installed(folders, package_root(given, arena), release, arena);
}

static void add_beside(string_vec *folders, const char *path, const char *release,
		       struct arena *arena)
{
	const char *tree = build_tree_of(path, arena);
	const char *folder = tree ? tree : path_folder(path, arena);

	if (!access(arena_printf(arena, "%s/modules.order", folder), F_OK))
		add_folder(folders, folder, arena);
	add_installed(folders, folder, release, arena);
	add_installed(folders, package_root(path, arena), release, arena);
}

string_vec module_folders(const struct image *kernel, const char *given, struct arena *arena)
{
	string_vec folders = {0};

	if (kernel->kind != IMAGE_KERNEL)
		return folders;
	if (given) {
		add_given(&folders, given, kernel->release, arena);
	} else {
		add_beside(&folders, kernel->path, kernel->release, arena);
		add_beside(&folders, kernel->debug->mapping->path, kernel->release, arena);
	}
	return folders;
}

static bool note_file(void *context, const char *path)
{
	struct walk *walk = context;
	const char *name = module_name_of_file(path_base(path), walk->arena);
	struct stat status;

	if (!name || stat(path, &status) || !S_ISREG(status.st_mode))
		return true;
	struct found_file found = {
		.name = name,
		.path = arena_strdup(walk->arena, path),
		.standing = STANDING_PLAIN,
		.folder = walk->folder,
		.stamp = hash_number(
			hash_number((uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec),
			(uint64_t)status.st_mtim.tv_nsec),
	};

	if (str_ends_with(path, ".debug") || strstr(found.path, "/lib/debug/") ||
	    strstr(found.path, "/.debug/"))
		found.standing = STANDING_DEBUG;
	else if (strstr(found.path, "/updates/"))
		found.standing = STANDING_UPDATE;
	vec_push(NULL, &walk->found, found);
	return true;
}

static void note_snapshot(struct walk *walk, const struct image *kernel)
{
	if (!kernel || kernel->code->form != FORM_SNAPSHOT)
		return;
	string_vec names = snapshot_modules(kernel->code, walk->arena);
	/* The list outlives a kernel that is closed when idle. */
	const char *path = arena_strdup(walk->arena, kernel->path);

	vec_each(name, &names)
		vec_push(NULL, &walk->found, {*name, path, STANDING_SNAPSHOT, 0, 0});
}

static int compare_found(const void *left, const void *right)
{
	const struct found_file *a = left;
	const struct found_file *b = right;

	if (!str_equal(a->name, b->name))
		return strcmp(a->name, b->name);
	if (a->standing != b->standing)
		return COMPARE(a->standing, b->standing);
	return a->folder != b->folder ? COMPARE(a->folder, b->folder) : strcmp(a->path, b->path);
}

uint64_t module_file_state(const struct module_file *file)
{
	return hash_number(file_state(file->path), file_state(file->debug_path));
}

struct module_list *module_list_create(const struct image *kernel, const string_vec *folders)
{
	struct module_list *list = xcalloc(1, sizeof(*list));
	struct walk walk = {.arena = &list->arena};

	for (; walk.folder < folders->count; walk.folder++)
		walk_files(folders->items[walk.folder], note_file, &walk);
	note_snapshot(&walk, kernel);
	vec_sort(&walk.found, compare_found);
	vec_each(found, &walk.found) {
		if (!list->files.count || !str_equal(vec_last(&list->files)->name, found->name))
			vec_push(&list->arena, &list->files,
				 {.name = found->name,
				  .path = found->path,
				  .is_in_snapshot = found->standing == STANDING_SNAPSHOT});
		else if (found->standing == STANDING_SNAPSHOT)
			continue;
		else
			vec_last(&list->files)->debug_path = found->path;
		vec_last(&list->files)->stamp =
			hash_number(vec_last(&list->files)->stamp, found->stamp);
	}
	vec_each(file, &list->files)
		file->state = module_file_state(file);
	free(walk.found.items);
	return list;
}

void module_list_destroy(struct module_list *list)
{
	if (!list)
		return;
	arena_release(&list->arena);
	free(list);
}

uint32_t module_list_find(const struct module_list *list, const char *name)
{
	AUTO_FREE char *wanted = xstrdup(name);

	module_name_normalize(wanted);
	size_t index = partition_point(list->files.items, list->files.count, file,
				       strcmp(file->name, wanted) < 0);

	if (index == list->files.count || !str_equal(list->files.items[index].name, wanted))
		return NO_INDEX;
	return (uint32_t)index;
}

static bool belongs_to(const struct image *module, const struct image *kernel, struct error *error)
{
	static const char cure[] = "give this kernel's modules with -o modules=DIR";

	if (module->kind != IMAGE_MODULE)
		return error_fail(error, ENOEXEC, "%s: is not a kernel module", module->path);
	if (module->arch != kernel->arch || module->big_endian != kernel->big_endian)
		return error_fail(error, ENOEXEC, "%s: was built for another architecture (%s); %s",
				  module->path, module->arch->name, cure);
	if (module->release && kernel->release && !str_equal(module->release, kernel->release))
		return error_fail(error, ENOEXEC,
				  "%s: was built for another kernel (%s, not %s); %s", module->path,
				  module->release, kernel->release, cure);
	return true;
}

struct image *module_open(const struct module_file *file, const struct image *kernel,
			  struct error *error)
{
	if (file->is_in_snapshot)
		return image_of_snapshot_module(kernel, file->name);
	struct image_options options = {.debuginfo = kernel->debug_folder,
					.twin = file->debug_path};
	struct image *module = image_open(file->path, &options, error);

	if (module && !belongs_to(module, kernel, error)) {
		image_close(module);
		return NULL;
	}
	return module;
}
