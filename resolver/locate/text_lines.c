#include "resolver/locate/text_lines.h"

#include "resolver/base/text.h"

/* One that is left open ends with its line: it may be only an apostrophe. */
static char *after_literal(char *at)
{
	char quote = *at++;

	while (*at && *at != quote && *at != '\n')
		at += *at == '\\' && at[1] ? 2 : 1;
	return at + (*at == quote);
}

static char *comment_end(char *at)
{
	if (at[1] == '/')
		return strchrnul(at, '\n');
	char *closing = strstr(at + 2, "*/");

	return closing ? closing + 2 : at + strlen(at);
}

static void blank_comments(char *at)
{
	while (*(at += strcspn(at, "\"'/"))) {
		if (*at != '/') {
			at = after_literal(at);
		} else if (at[1] == '/' || at[1] == '*') {
			char *end = comment_end(at);

			memset(at, ' ', (size_t)(end - at));
			at = end;
		} else {
			at++;
		}
	}
}

text_line_vec text_lines_split(const char *text, struct arena *arena)
{
	char *code = arena_strdup(arena, text);
	text_line_vec lines = {0};

	blank_comments(code);
	for (size_t at = 0; text[at];) {
		size_t length = strcspn(text + at, "\n");

		vec_push(arena, &lines, {text + at, code + at, length});
		at += length + (text[at + length] == '\n');
	}
	return lines;
}
