#include "resolver/locate/split_units.h"

#include "resolver/base/str.h"
#include "resolver/image/compression.h"
#include "resolver/image/packed_sections.h"
#include "resolver/locate/folders.h"

struct split_search {
	const struct image *image;
	string_vec below;	      /* the .dwo and .dwp files in the debug folder, by name */
	struct error package_refusal; /* of the first .dwp, if none was taken */
	struct arena arena;
};

static bool has_ending(const char *path, const char *ending)
{
	AUTO_ARENA struct arena arena = {0};

	return str_ends_with(path_stem(path, &arena), ending);
}

bool names_split_package(const char *path)
{
	return has_ending(path, ".dwp");
}

static bool note_file(void *context, const char *path)
{
	struct split_search *search = context;

	if (has_ending(path, ".dwo") || names_split_package(path))
		vec_push(&search->arena, &search->below, arena_strdup(&search->arena, path));
	return true;
}

static int compare_by_name(const void *left, const void *right)
{
	const char *one = *(const char *const *)left;
	const char *other = *(const char *const *)right;

	return strcmp(path_base(one), path_base(other)) ?: strcmp(one, other);
}

struct split_search *split_search_create(const struct image *image)
{
	struct split_search *search = xcalloc(1, sizeof(*search));

	search->image = image;
	if (image->debug_folder)
		walk_files(image->debug_folder, note_file, search);
	vec_sort(&search->below, compare_by_name);
	return search;
}

void split_search_destroy(struct split_search *search)
{
	if (search)
		arena_release(&search->arena);
	free(search);
}

/* A copy, since a kernel has more of these files than can be kept open and watched. */
static struct mapping *plain_copy(const char *path, struct error *error)
{
	struct mapping *copy = mapping_copy(path, error);
	size_t size;

	if (!copy || !compression_of((struct bytes){copy->data, copy->size}))
		return copy;
	uint8_t *data =
		unpack((struct bytes){copy->data, copy->size}, MAX_UNPACKED_SIZE, &size, error);
	struct mapping *plain = data ? mapping_adopt(copy, data, size) : NULL;

	if (!data)
		error_set(error, error->code, "%s: %s", path, error->text);
	mapping_close(copy);
	return plain;
}

static bool offer(const char *path, split_taker *take, void *context, struct error *error)
{
	struct mapping *copy = plain_copy(path, error);
	struct elf_file *file = copy ? elf_file_adopt(copy, error) : NULL;

	if (!file || !unpack_sections(file, error)) {
		elf_file_close(file);
		return false;
	}
	if (names_split_package(path) && !elf_section(file, ".debug_info.dwo")) {
		elf_file_close(file);
		return error_fail(error, ENOEXEC,
				  "%s: has no units, as when GNU's dwp is given DWARF 5", path);
	}
	return take(context, file) ||
	       error_fail(error, ENOEXEC, "%s: is from another build, or damaged", path);
}

/* A zeroed `refusal` gets that of the first file that is there. */
static bool offer_each(const string_vec *paths, split_taker *take, void *context,
		       struct error *refusal)
{
	struct error error;

	vec_each(path, paths) {
		if (!path_is_file(*path))
			continue;
		if (offer(*path, take, context, &error))
			return true;
		if (!refusal->code)
			*refusal = error;
	}
	return false;
}

static void add_packages_beside(string_vec *paths, const char *path, struct arena *arena)
{
	vec_push(arena, paths, arena_printf(arena, "%s.dwp", path));
	vec_push(
		arena, paths,
		arena_printf(arena, "%s/%s.dwp", path_folder(path, arena), path_stem(path, arena)));
	vec_push(arena, paths, arena_printf(arena, "/usr/lib/debug%s.dwp", path));
}

void split_search_package(struct split_search *search, split_taker *take, void *context)
{
	const struct image *image = search->image;
	AUTO_ARENA struct arena arena = {0};
	string_vec paths = {0};

	if (image->given_package)
		vec_push(&arena, &paths, image->given_package);
	add_packages_beside(&paths, image->code->mapping->path, &arena);
	if (image->debug != image->code)
		add_packages_beside(&paths, image->debug->mapping->path, &arena);
	vec_each(path, &search->below) {
		if (names_split_package(*path))
			vec_push(&arena, &paths, *path);
	}
	offer_each(&paths, take, context, &search->package_refusal);
}

/* The build tree may have moved, so each tail of the name is tried, the longest first. */
static void add_tails(string_vec *paths, const char *folder, const char *name, struct arena *arena)
{
	for (const char *tail = name; folder && tail; tail = strchr(tail, '/')) {
		tail += strspn(tail, "/");
		vec_push(arena, paths, arena_printf(arena, "%s/%s", folder, tail));
	}
}

static void add_namesakes(string_vec *paths, const string_vec *below, const char *name,
			  struct arena *arena)
{
	for (size_t i = partition_point(below->items, below->count, path,
					strcmp(path_base(*path), name) < 0);
	     i < below->count && str_starts_with(path_base(below->items[i]), name); i++)
		vec_push(arena, paths, below->items[i]);
}

bool split_search_unit(struct split_search *search, const char *compile_dir, const char *dwo_name,
		       split_taker *take, void *context, struct error *error)
{
	const struct image *image = search->image;
	AUTO_ARENA struct arena arena = {0};
	string_vec paths = {0};
	const char *beside = path_folder(image->debug->mapping->path, &arena);

	add_tails(&paths, image->debug_folder, dwo_name, &arena);
	vec_push(&arena, &paths, arena_printf(&arena, "%s/%s", beside, dwo_name));
	if (*dwo_name == '/')
		vec_push(&arena, &paths, dwo_name);
	else if (compile_dir)
		vec_push(&arena, &paths, arena_printf(&arena, "%s/%s", compile_dir, dwo_name));
	add_tails(&paths, beside, dwo_name, &arena);
	add_namesakes(&paths, &search->below, path_base(dwo_name), &arena);
	*error = (struct error){0};
	if (offer_each(&paths, take, context, error))
		return true;
	if (error->code)
		return false;
	return error_fail(
		error, ENOENT,
		"%s was not found%s%s; give its build tree or a .dwp with -o debuginfo=PATH",
		dwo_name, search->package_refusal.code ? ", and " : "",
		search->package_refusal.text);
}
