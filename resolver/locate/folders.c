#include "resolver/locate/folders.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "resolver/base/job.h"
#include "resolver/base/log.h"
#include "resolver/base/text.h"

enum {
	MAX_WALK_DEPTH = 32
};

const char *path_stem(const char *path, struct arena *arena)
{
	static const char *const endings[] = {".debug", ".xz",	 ".zst", ".gz",
					      ".bz2",	".lzma", ".lz4", ".lzo"};
	const char *base = path_base(path);

	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (str_ends_with(base, endings[i]))
			return arena_strndup(arena, base, strlen(base) - strlen(endings[i]));
	}
	return base;
}

const char *path_from_root(const char *path, struct arena *arena)
{
	if (*path == '/')
		return arena_strdup(arena, path);
	AUTO_FREE char *here = getcwd(NULL, 0);

	return arena_printf(arena, "%s/%s", here ? here : ".", path);
}

const char *path_absolute(const char *path, struct arena *arena)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return path_from_root(real ? real : path, arena);
}

bool path_is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool path_is_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

struct walk {
	struct text path;
	bool (*visit)(void *context, const char *path);
	void *context;
};

static bool is_real_folder(const struct dirent *entry, const char *path)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !lstat(path, &status) && S_ISDIR(status.st_mode);
}

static bool walk_folder(struct walk *walk, unsigned depth)
{
	static atomic_bool has_met_limit;
	DIR *folder = depth < MAX_WALK_DEPTH ? opendir(text_string(&walk->path)) : NULL;
	size_t length = walk->path.length;
	bool goes_on = true;

	if (depth == MAX_WALK_DEPTH && !atomic_exchange(&has_met_limit, true))
		log_line("%s: is not searched, since the limit is %d directories deep",
			 walk->path.bytes, MAX_WALK_DEPTH);
	if (!folder) {
		job_note_errno(depth < MAX_WALK_DEPTH ? errno : 0);
		return true;
	}
	for (const struct dirent *entry; goes_on && (entry = readdir(folder));) {
		text_truncate(&walk->path, length);
		text_add(&walk->path, "/");
		text_add(&walk->path, entry->d_name);
		if (!is_real_folder(entry, walk->path.bytes))
			goes_on = walk->visit(walk->context, walk->path.bytes);
		else if (*entry->d_name != '.' || str_equal(entry->d_name, ".debug"))
			goes_on = walk_folder(walk, depth + 1);
	}
	closedir(folder);
	return goes_on;
}

void walk_files(const char *folder, bool (*visit)(void *context, const char *path), void *context)
{
	struct walk walk = {.visit = visit, .context = context};

	text_add(&walk.path, folder);
	walk_folder(&walk, 0);
	text_release(&walk.path);
}

const char *build_tree_of(const char *path, struct arena *arena)
{
	const char *boot = path_folder(path, arena);
	const char *arch = path_folder(path_folder(boot, arena), arena);

	return str_ends_with(boot, "/boot") && str_ends_with(arch, "/arch")
		       ? path_folder(arch, arena)
		       : NULL;
}

static const char *find_last(const char *string, const char *part)
{
	const char *last = NULL;

	for (const char *at = string; (at = strstr(at, part)); at++)
		last = at;
	return last;
}

const char *package_root(const char *path, struct arena *arena)
{
	/* One that may hold another comes before it. */
	static const char *const installed[] = {
		"/usr/lib/debug/", "/usr/lib/modules/", "/lib/modules/", "/usr/bin/",
		"/usr/sbin/",	   "/usr/libexec/",	"/usr/lib64/",	 "/usr/lib/",
	};
	const char *folder = path_folder(path, arena);

	for (size_t i = 0; i < COUNT_OF(installed); i++) {
		const char *at = find_last(path, installed[i]);

		if (at)
			return arena_strndup(arena, path, (size_t)(at - path));
	}
	return str_ends_with(folder, "/boot") ? path_folder(folder, arena) : NULL;
}
