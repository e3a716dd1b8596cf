#include "resolver/debuginfo/source_file.h"

#include <pthread.h>
#include <stdlib.h>

#include "resolver/base/names.h"
#include "resolver/base/text.h"

struct source_files {
	struct source_roots roots;
	pthread_mutex_t lock; /* for what follows */
	struct names compiled;
	VEC(const struct source_file *) all;
	struct arena arena;
};

struct source_files *source_files_create(struct source_roots roots)
{
	struct source_files *files = xcalloc(1, sizeof(*files));

	files->roots = roots;
	return files;
}

static const char *below_root(const struct source_roots *roots, const char *path)
{
	if (roots->unmapped && str_starts_with(path, roots->unmapped))
		path += strlen(roots->unmapped);
	size_t skip = str_starts_with(path, roots->source) ? strlen(roots->source) : 0;

	if (roots->build && str_starts_with(path, roots->build))
		skip = MAX(skip, strlen(roots->build));
	path += skip;
	while (*path == '/' || str_starts_with(path, "../"))
		path += *path == '/' ? 1 : 3;
	return *path && !str_equal(path, "..") ? path : "unnamed";
}

const struct source_file *source_files_intern(struct source_files *files, const char *compiled_path)
{
	pthread_mutex_lock(&files->lock);
	uint32_t number = names_find(&files->compiled, compiled_path);

	if (number == NO_INDEX) {
		struct source_file *file = arena_new(&files->arena, struct source_file);

		file->compiled_path = arena_strdup(&files->arena, compiled_path);
		file->path = below_root(&files->roots, file->compiled_path);
		number = names_add(&files->compiled, file->compiled_path);
		vec_push(&files->arena, &files->all, file);
	}
	const struct source_file *file = files->all.items[number];

	pthread_mutex_unlock(&files->lock);
	return file;
}

void source_files_destroy(struct source_files *files)
{
	if (!files)
		return;
	free(files->roots.source);
	free(files->roots.build);
	free(files->roots.unmapped);
	names_release(&files->compiled);
	arena_release(&files->arena);
	free(files);
}
