#include "resolver/base/path.h"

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

static void add_part(struct text *path, const char *part, size_t length)
{
	const char *held = text_string(path);
	const char *slash = strrchr(held, '/');
	const char *last = slash ? slash + 1 : held;

	if (!length || (length == 1 && *part == '.'))
		return;
	if (length == 2 && str_starts_with(part, "..") && *held && !str_equal(last, "..")) {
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
	if (!str_ends_with(path, suffix))
		return false;
	size_t before = strlen(path) - strlen(suffix);

	return !before || path[before - 1] == '/';
}
