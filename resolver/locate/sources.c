#include "resolver/locate/sources.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/lazy.h"
#include "resolver/base/log.h"
#include "resolver/base/provenance.h"
#include "resolver/locate/download.h"
#include "resolver/locate/folders.h"

enum {
	MAX_SOURCE_SIZE = 32 << 20,
	/* After this many in a row the server is left alone, or `find` would take hours. */
	MAX_TIMEOUTS = 3,
};

/* What was found for a file, the first time that it was asked for. */
struct answer {
	char *path; /* NULL if nothing was */
	uint64_t hash;
	bool is_from_server; /* and so there for anybody who asks that */
	char *excuse;	     /* why not */
	atomic_bool was_seen_changed;
};

struct sources {
	const char *folder;
	atomic_uint timeouts;
	pthread_mutex_t lock; /* for what follows; never held during a search */
	struct names keys;
	VEC(struct lazy *) answers;
	struct arena arena;
};

struct search {
	struct sources *sources;
	const struct image *image;
	const char *compiled_path;
	const char *relative_path;
	struct answer *answer;
	const char *obstacle; /* of the first file that was there, and of no use; or NULL */
	struct arena arena;
};

struct sources *sources_create(const char *folder)
{
	struct sources *sources = xcalloc(1, sizeof(*sources));

	if (folder)
		sources->folder = path_absolute(folder, &sources->arena);
	return sources;
}

static void answer_destroy(struct answer *answer)
{
	if (!answer)
		return;
	free(answer->path);
	free(answer->excuse);
	free(answer);
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	vec_each(lazy, &sources->answers)
		answer_destroy(lazy_peek(*lazy));

	names_release(&sources->keys);
	arena_release(&sources->arena);
	free(sources);
}

static bool is_named_like_source(const char *path)
{
	static const char *const extensions[] = {
		".c",	".h",	".S",	".s",	".asm", ".rs",	".cc",	".cpp", ".cxx", ".C", ".hh",
		".hpp", ".hxx", ".tcc", ".ipp", ".inc", ".inl", ".def", ".go",	".zig", ".y", ".l",
	};

	for (size_t i = 0; i < COUNT_OF(extensions); i++) {
		if (str_ends_with(path, extensions[i]))
			return true;
	}
	return false;
}

/*
 * Only a regular file of bounded size that holds text. A device is not even opened. On failure the
 * error's text follows the file's name, and its code is ENOENT if there is nothing to speak of.
 */
static bool read_text(const char *path, struct text *text, struct stat *status, struct error *error)
{
	char block[16384];
	ssize_t length = 0;

	if (lstat(path, status) || !S_ISREG(status->st_mode) || !status->st_size)
		return error_fail(error, ENOENT, "is no file with text");
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);

	if (fd < 0) {
		job_note_errno(errno);
		return error_fail(error, errno, "cannot be read: %s", strerror(errno));
	}
	bool is_small = !fstat(fd, status) && status->st_size <= MAX_SOURCE_SIZE;

	while (is_small && (length = read(fd, block, sizeof(block))) > 0 &&
	       !memchr(block, 0, (size_t)length)) {
		text_add_bytes(text, block, (size_t)length);
		is_small = text->length <= MAX_SOURCE_SIZE;
	}
	close(fd);
	if (!is_small)
		return error_fail(error, EFBIG,
				  "is larger than %d MB, which is the limit for a source file",
				  MAX_SOURCE_SIZE >> 20);
	return !length ||
	       error_fail(error, EINVAL, "%s",
			  length < 0 ? "cannot be read" : "is not text: it has a NUL byte");
}

static bool settle_on(struct search *search, const char *path)
{
	AUTO_TEXT struct text text = {0};
	struct stat status;
	struct error error;

	if (!read_text(path, &text, &status, &error)) {
		if (error.code != ENOENT && !search->obstacle)
			search->obstacle = arena_printf(&search->arena, "%s %s", path, error.text);
		return false;
	}
	search->answer->path = xstrdup(path);
	search->answer->hash = hash_bytes(0, text_string(&text), text.length);
	return true;
}

/* It is the name at the end of any symlinks that must look like source. */
static bool try_below(struct search *search, const char *folder, const char *path)
{
	AUTO_FREE char *real = realpath(arena_printf(&search->arena, "%s/%s", folder, path), NULL);

	return real && is_named_like_source(real) && settle_on(search, real);
}

/*
 * Drops leading parts of the compiled path until its folder is one in the tree. Going further
 * would take lib/string.c for a missing arch/x86/lib/string.c.
 */
static bool try_tree(struct search *search, const char *tree)
{
	if (try_below(search, tree, search->relative_path))
		return true;
	for (const char *rest = search->compiled_path; rest; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		if (strstr(rest, "../"))
			continue;
		if (try_below(search, tree, rest))
			return true;
		if (path_is_folder(arena_printf(&search->arena, "%s/%s", tree,
						path_folder(rest, &search->arena))))
			break;
	}
	return false;
}

static bool try_beside(struct search *search, const struct elf_file *file)
{
	const char *folder = path_folder(file->mapping->path, &search->arena);
	const char *root = package_root(file->mapping->path, &search->arena);

	/* A kernel that was built with O= has a link to its source. */
	return try_below(search, folder, search->relative_path) ||
	       try_below(search, arena_printf(&search->arena, "%s/source", folder),
			 search->relative_path) ||
	       (root && try_below(search, root, search->compiled_path));
}

static bool try_this_machine(struct search *search)
{
	const char *folder = search->sources->folder;

	return (folder && try_tree(search, folder)) ||
	       (*search->compiled_path == '/' && try_below(search, "", search->compiled_path)) ||
	       try_beside(search, search->image->debug) || try_beside(search, search->image->code);
}

static bool try_server(struct search *search, struct error *error)
{
	struct sources *sources = search->sources;

	if (sources->timeouts >= MAX_TIMEOUTS)
		return error_fail(error, ETIMEDOUT, "debuginfod was too slow %d times in a row",
				  MAX_TIMEOUTS);
	AUTO_FREE char *path =
		download(DOWNLOAD_SOURCE, search->image->build_id, search->compiled_path, error);

	if (!path && error->code == ETIMEDOUT)
		sources->timeouts++;
	else
		sources->timeouts = 0;
	if (!path)
		return false;
	search->answer->is_from_server = settle_on(search, path);
	return search->answer->is_from_server ||
	       error_fail(error, ENOENT, "what debuginfod sent is not text");
}

static struct answer *search_everywhere(struct search *search)
{
	const char *folder = search->sources->folder;
	struct answer *answer = search->answer = xcalloc(1, sizeof(*answer));
	struct error remote = {0};

	if (!is_named_like_source(search->compiled_path)) {
		answer->excuse = xstrdup("is not shown, since it is not named like a source file");
		return answer;
	}
	if (try_this_machine(search))
		return answer;
	if (downloads_are_enabled() && search->image->build_id && *search->compiled_path == '/' &&
	    try_server(search, &remote))
		return answer;
	if (search->obstacle) {
		answer->excuse = xprintf("is not shown, since %s", search->obstacle);
		return answer;
	}
	answer->excuse = xprintf("was not found%s%s%s%s; give the source tree with -o source=DIR",
				 folder ? " under " : "", folder ? folder : "",
				 remote.code ? ", and " : "", remote.text);
	return answer;
}

static void *find_answer(void *search)
{
	struct answer *answer = search_everywhere(search);

	if (!job_has_failed())
		return answer;
	answer_destroy(answer);
	return NULL;
}

static struct lazy *answer_slot(struct sources *sources, const char *key)
{
	pthread_mutex_lock(&sources->lock);
	uint32_t number = names_find(&sources->keys, key);

	if (number == NO_INDEX) {
		number = names_add(&sources->keys, arena_strdup(&sources->arena, key));
		vec_push(&sources->arena, &sources->answers,
			 arena_new(&sources->arena, struct lazy));
	}
	struct lazy *slot = sources->answers.items[number];

	pthread_mutex_unlock(&sources->lock);
	return slot;
}

bool sources_read(struct sources *sources, const struct image *image, const char *compiled_path,
		  const char *relative_path, struct text *text, struct error *error)
{
	struct search search = {
		.sources = sources,
		.image = image,
		.compiled_path = compiled_path,
		.relative_path = relative_path,
	};
	AUTO_FREE char *key = xprintf("%s\n%s", image->debug->mapping->path, compiled_path);
	struct answer *answer = lazy_get(answer_slot(sources, key), find_answer, &search);
	AUTO_TEXT struct text content = {0};
	struct stat status;

	arena_release(&search.arena);
	if (!job_check(error))
		return false;
	if (!answer->path)
		return error_fail(error, ENOENT, "%s %s", relative_path, answer->excuse);
	bool is_same = read_text(answer->path, &content, &status, error) &&
		       hash_bytes(0, text_string(&content), content.length) == answer->hash;

	if (!job_check(error))
		return false;
	if (!is_same) {
		error_set(error, EIO, "%s: has changed since it was first read; mount again",
			  answer->path);
		if (!atomic_exchange(&answer->was_seen_changed, true))
			log_line("%s", error->text);
		return false;
	}
	if (!answer->is_from_server)
		provenance_note(&(struct used_file){answer->path, status.st_dev, status.st_ino});
	text_add_bytes(text, text_string(&content), content.length);
	return true;
}
