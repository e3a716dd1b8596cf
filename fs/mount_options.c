#include "fs/mount_options.h"

#include <stdio.h>
#include <unistd.h>

#include "resolver/base/text.h"

enum {
	MAX_FILE_SIZE = 1 << 16
};

const char *absolute_name(const char *path, struct arena *arena)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? arena_strdup(arena, real) : path;
}

static void add_line(struct text *text, const char *line)
{
	for (; *line; line++) {
		if (*line == '\\' || *line == '\n')
			text_add(text, *line == '\n' ? "\\n" : "\\\\");
		else
			text_add_bytes(text, line, 1);
	}
	text_add(text, "\n");
}

const char *mount_options_spell(const char *image, const string_vec *settings, struct arena *arena)
{
	AUTO_TEXT struct text text = {0};

	add_line(&text, absolute_name(image, arena));
	vec_each(setting, settings)
		add_line(&text, *setting);
	return arena_strdup(arena, text.bytes);
}

static const char *unescaped(char *line)
{
	char *to = line;

	for (const char *at = line; *at; at++) {
		bool is_escaped = *at == '\\' && at[1];

		at += is_escaped;
		*to++ = (char)(is_escaped && *at == 'n' ? '\n' : *at);
	}
	*to = '\0';
	return line;
}

/* NULL with errno. */
static char *read_small_file(const char *folder, const char *name, struct arena *arena)
{
	FILE *file = fopen(arena_printf(arena, "%s/%s", folder, name), "re");

	if (!file)
		return NULL;
	char *text = arena_alloc(arena, MAX_FILE_SIZE + 1, 1);

	text[fread(text, 1, MAX_FILE_SIZE, file)] = '\0';
	fclose(file);
	return text;
}

bool mount_options_read(const char *folder, string_vec *lines, struct arena *arena,
			struct error *error)
{
	char *text = read_small_file(folder, MOUNT_OPTIONS_FILE, arena);

	if (!text && errno == ENOTCONN)
		return error_fail(error, EINVAL, "%s: is a mount that has died; mount it again",
				  folder);
	if (!text && !access(arena_printf(arena, "%s/build-id", folder), F_OK))
		return error_fail(error, EINVAL,
				  "%s: does not tell its image; give the root of a mounted tree, "
				  "or the image itself",
				  folder);
	for (char *line; (line = strsep(&text, "\n"));) {
		if (*line)
			vec_push(arena, lines, unescaped(line));
	}
	return true;
}

bool mount_options_check(const char *folder, const char *image, const char *build_id,
			 struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	char *mounted = read_small_file(folder, "build-id", &arena);

	return (mounted && str_equal(strsep(&mounted, "\n"), build_id ?: "-")) ||
	       error_fail(error, ESTALE,
			  "%s: is no longer the image of the tree %s, or that was mounted on "
			  "another machine; give the image itself",
			  image, folder);
}
