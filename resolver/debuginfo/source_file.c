#include "resolver/debuginfo/source_file.h"

#include "resolver/base/text.h"
#include "resolver/debuginfo/dwarf/line_table.h"

/* Every unit of a kernel or a module includes it, which shows where the kernel's tree is. */
static const char KERNEL_HEADER[] = "include/linux/types.h";
/* How many units are searched for it. */
enum {
	UNITS_TO_SEARCH = 32
};

struct paths {
	char *source_root; /* with its final slash, or empty */
	char *build_root;  /* a kernel's generated files are below it; or NULL */
	char *unmapped;	   /* what a prefix map took from the others' paths; or NULL */
	pthread_mutex_t lock;
	struct names compiled;
	VEC(const struct source_file *) files;
	struct arena arena;
};

static void add_part(struct text *path, const char *part, size_t length)
{
	const char *held = text_string(path);
	const char *slash = strrchr(held, '/');
	const char *last = slash ? slash + 1 : held;

	if (!length || (length == 1 && *part == '.'))
		return;
	if (length == 2 && starts_with(part, "..") && *held && !equal(last, "..")) {
		text_truncate(path, slash ? MAX((size_t)(slash - held), 1) : 0);
		return;
	}
	if (*last)
		text_add(path, "/");
	text_add_bytes(path, part, length);
}

char *path_join(const char *const parts[], size_t count)
{
	struct text path = {0};

	for (size_t i = 0; i < count; i++) {
		const char *at = parts[i] ? parts[i] : "";

		if (*at == '/') {
			text_truncate(&path, 0);
			text_add(&path, "/");
		}
		while (*at) {
			size_t length = strcspn(at, "/");

			add_part(&path, at, length);
			at += length + (at[length] == '/');
		}
	}
	return path.bytes ? path.bytes : xstrdup("");
}

bool path_ends_with(const char *path, const char *suffix)
{
	if (!ends_with(path, suffix))
		return false;
	size_t before = strlen(path) - strlen(suffix);

	return !before || path[before - 1] == '/';
}

static bool find_kernel_roots(const struct dwarf *dwarf, struct paths *paths)
{
	for (uint32_t i = 0; i < MIN(dwarf->main.units.count, UNITS_TO_SEARCH); i++) {
		const struct unit *unit = dwarf_unit(dwarf, i);
		char *header = unit_find_path(unit, KERNEL_HEADER);

		if (header) {
			AUTO_FREE char *build = path_join(&unit->compile_dir, 1);

			header[strlen(header) - strlen(KERNEL_HEADER)] = '\0';
			paths->source_root = header;
			paths->build_root = xprintf("%s/", build);
			return true;
		}
	}
	return false;
}

/* GCC's prefix map does not reach the assembler, whose units keep the build folder's full path. */
static char *find_unmapped_prefix(const struct dwarf *dwarf, const char *build_root)
{
	for (uint32_t i = 0; i < MIN(dwarf->main.units.count, UNITS_TO_SEARCH); i++) {
		AUTO_FREE char *folder = path_join(&dwarf_unit(dwarf, i)->compile_dir, 1);
		char *path = xprintf("%s/", folder);

		if (*path == '/' && *build_root != '/' && path_ends_with(path, build_root)) {
			path[strlen(path) - strlen(build_root)] = '\0';
			return path;
		}
		free(path);
	}
	return NULL;
}

/* The deepest folder that holds the main file of every unit. */
static char *common_folder(const struct dwarf *dwarf)
{
	char *common = NULL;

	for (uint32_t i = 0; i < dwarf->main.units.count; i++) {
		const struct unit *unit = dwarf_unit(dwarf, i);

		if (!unit->name || *unit->name == '<')
			continue;
		AUTO_FREE char *path =
			path_join((const char *[]){unit->compile_dir, unit->name}, 2);
		size_t shared = 0;

		if (!common)
			common = xstrdup(path);
		for (size_t at = 0; common[at] && common[at] == path[at]; at++) {
			if (common[at] == '/')
				shared = at + 1;
		}
		common[shared] = '\0';
	}
	return common ? common : xstrdup("");
}

static void *make_paths(void *dwarf)
{
	struct paths *paths = xcalloc(1, sizeof(*paths));

	if (find_kernel_roots(dwarf, paths))
		paths->unmapped = find_unmapped_prefix(dwarf, paths->build_root);
	else
		paths->source_root = common_folder(dwarf);
	return paths;
}

static const char *below_root(const struct paths *paths, const char *path)
{
	if (paths->unmapped && starts_with(path, paths->unmapped))
		path += strlen(paths->unmapped);
	size_t skip = starts_with(path, paths->source_root) ? strlen(paths->source_root) : 0;

	if (paths->build_root && starts_with(path, paths->build_root))
		skip = MAX(skip, strlen(paths->build_root));
	path += skip;
	while (*path == '/' || starts_with(path, "../"))
		path += *path == '/' ? 1 : 3;
	return *path && !equal(path, "..") ? path : "unnamed";
}

const struct source_file *paths_intern(struct dwarf *dwarf, const char *compiled_path)
{
	struct paths *paths = lazy_get(&dwarf->paths, make_paths, dwarf);

	pthread_mutex_lock(&paths->lock);
	uint32_t number = names_find(&paths->compiled, compiled_path);

	if (number == NO_INDEX) {
		struct source_file *file = arena_new(&paths->arena, struct source_file);

		file->compiled_path = arena_strdup(&paths->arena, compiled_path);
		file->path = below_root(paths, file->compiled_path);
		number = names_add(&paths->compiled, file->compiled_path);
		vec_push(&paths->arena, &paths->files, file);
	}
	const struct source_file *file = paths->files.items[number];

	pthread_mutex_unlock(&paths->lock);
	return file;
}

void paths_destroy(struct paths *paths)
{
	if (!paths)
		return;
	free(paths->source_root);
	free(paths->build_root);
	free(paths->unmapped);
	names_release(&paths->compiled);
	arena_release(&paths->arena);
	free(paths);
}
