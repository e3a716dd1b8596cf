/* A growing string on the heap, and small tests of strings. A zeroed text is empty. */
#pragma once

#include <string.h>

#include "resolver/base/memory.h"

#define AUTO_TEXT __attribute__((cleanup(text_release)))

struct text {
	char *bytes; /* NUL-terminated, or NULL while empty */
	size_t length;
	size_t capacity;
};

void text_add_bytes(struct text *text, const void *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_repeat(struct text *text, char character, size_t count);
PRINTF(2, 3) void text_printf(struct text *text, const char *format, ...);
/* For words from an image or a path: control characters become '?', so a line stays one line. */
void text_add_clean(struct text *text, const char *string);
void text_truncate(struct text *text, size_t length);
const char *text_string(const struct text *text);
void text_release(struct text *text);

void blot_controls(char *string);

static inline bool equal(const char *left, const char *right)
{
	return strcmp(left, right) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix);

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

bool is_identifier(const char *string);

/* "" or "s", to follow a noun that is counted. */
static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
