#include "resolver/locate/split_units.h"

#include "resolver/image/packed_sections.h"
#include "resolver/locate/folders.h"

/* The build tree may have moved, so each tail of the name is tried, the longest first. */
static void add_tails(string_vec *paths, const char *folder, const char *name, struct arena *arena)
{
	for (const char *tail = name; folder && tail; tail = strchr(tail, '/')) {
		tail += strspn(tail, "/");
		vec_push(arena, paths, arena_printf(arena, "%s/%s", folder, tail));
	}
}

/* A copy, since a kernel has more of these files than can be kept open and watched. */
static struct elf_file *open_copy(const char *path, struct error *error)
{
	struct mapping *copy = mapping_copy(path, error);
	struct elf_file *file = copy ? elf_file_adopt(copy, error) : NULL;

	if (file && !unpack_sections(file, error)) {
		elf_file_close(file);
		return NULL;
	}
	return file;
}

struct elf_file *split_unit_open(const struct image *image, const char *compile_dir,
				 const char *dwo_name, struct error *error)
{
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
	vec_each(path, &paths) {
		if (path_is_file(*path))
			return open_copy(*path, error);
	}
	error_set(error, ENOENT, "%s was not found; give its build tree with -o debuginfo=DIR",
		  dwo_name);
	return NULL;
}
