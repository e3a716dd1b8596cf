#include "fs/shelf/choosing.h"

#include <fcntl.h>
#include <unistd.h>

#include "resolver/locate/folders.h"

enum {
	SAMPLE_SIZE = 1 << 20
};

/* A pipe gives nothing, since what is read from it would be gone. */
static void add_sample(struct text *text, const char *path)
{
	AUTO_FREE char *sample = xcalloc(SAMPLE_SIZE, 1);
	int file = str_equal(path, "-") ? dup(STDIN_FILENO)
		   : path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC)
					: -1;

	if (file < 0)
		return;
	ssize_t length = pread(file, sample, SAMPLE_SIZE, 0);

	close(file);
	text_add_bytes(text, sample, length > 0 ? (size_t)length : 0);
}

static bool mentions(const struct text *text, const char *words)
{
	return memmem(text_string(text), text->length, words, strlen(words));
}

/* NULL unless there is exactly one. */
static struct build *named_in(const struct text *text, const build_vec *builds, struct arena *arena)
{
	build_vec by_id = {0};
	build_vec by_release = {0};

	vec_each(build, builds) {
		if (mentions(text, (*build)->build_id))
			vec_push(arena, &by_id, *build);
		if ((*build)->release &&
		    mentions(text, arena_printf(arena, " %s ", (*build)->release)))
			vec_push(arena, &by_release, *build);
	}
	const build_vec *named = by_id.count ? &by_id : &by_release;

	return named->count == 1 ? named->items[0] : NULL;
}

struct build *choose_build(struct shelf *shelf, const string_vec *paths, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	AUTO_TEXT struct text sample = {0};
	build_vec builds = shelf_hold_all(shelf, &arena);

	if (!paths->count)
		add_sample(&sample, "-");
	vec_each(path, paths)
		add_sample(&sample, *path);
	struct build *chosen =
		builds.count == 1 ? builds.items[0] : named_in(&sample, &builds, &arena);

	vec_each(build, &builds) {
		if (*build != chosen)
			shelf_let_go(shelf, *build);
	}
	if (!chosen)
		error_set(
			error, ENOENT,
			"the directory has %zu kernels, and no file of the trace names just one of "
			"them; give that image, or its tree in by-id",
			builds.count);
	return chosen;
}
