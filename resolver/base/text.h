/* A growing string on the heap. A zeroed text is empty. */
#pragma once

#include <string.h>

#include "resolver/base/memory.h"
#include "resolver/base/str.h"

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
