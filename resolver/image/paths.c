#include "resolver/image/paths.h"

#include <sys/stat.h>
#include <unistd.h>

#include "resolver/base/text.h"

const char *path_folder(const char *path, struct arena *arena)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena_strndup(arena, path, (size_t)(slash - path)) : ".";
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_absolute(const char *path, struct arena *arena)
{
	AUTO_FREE char *real = realpath(path, NULL);

	if (real || *path == '/')
		return arena_strdup(arena, real ? real : path);
	AUTO_FREE char *here = getcwd(NULL, 0);

	return arena_printf(arena, "%s/%s", here ? here : ".", path);
}

bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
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
	return ends_with(folder, "/boot") ? path_folder(folder, arena) : NULL;
}
