/* Small tests of strings. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool str_equal(const char *left, const char *right)
{
	return strcmp(left, right) == 0;
}

static inline bool str_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* A letter, digit or underscore of ASCII, whatever the locale. */
static inline bool is_word_char(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* "" or "s", to follow a noun that is counted. */
static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static inline bool str_ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string);

	return length >= strlen(suffix) && str_equal(string + length - strlen(suffix), suffix);
}

static inline bool str_is_identifier(const char *string)
{
	if (!*string || is_digit(*string))
		return false;
	while (is_word_char(*string))
		string++;
	return !*string;
}

/* Control characters become '?', so that a line stays one line. */
static inline void str_blot_controls(char *string)
{
	for (; *string; string++) {
		if ((unsigned char)*string < ' ' || *string == '\x7f')
			*string = '?';
		/* U+0080 to U+009F, of which a terminal takes one for ESC [. */
		else if (*string == '\xc2' && ((unsigned char)string[1] & 0xe0) == 0x80)
			string[0] = string[1] = '?';
	}
}
