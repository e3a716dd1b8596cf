#include "resolver/base/text.h"

#include <stdio.h>
#include <stdlib.h>

/* Room for `length` more bytes and the terminator. */
static char *reserve(struct text *text, size_t length)
{
	if (text->length + length >= text->capacity) {
		text->capacity = MAX(2 * text->capacity, text->length + length + 128);
		text->bytes = xrealloc(text->bytes, text->capacity, 1);
	}
	return text->bytes + text->length;
}

static void advance(struct text *text, size_t length)
{
	text->length += length;
	text->bytes[text->length] = '\0';
}

void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
	if (!length)
		return;
	memcpy(reserve(text, length), bytes, length);
	advance(text, length);
}

void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

void text_repeat(struct text *text, char character, size_t count)
{
	memset(reserve(text, count), character, count);
	advance(text, count);
}

void text_printf(struct text *text, const char *format, ...)
{
	size_t wanted = 64;

	for (;;) {
		char *end = reserve(text, wanted);
		size_t room = text->capacity - text->length;
		va_list values;

		va_start(values, format);
		int length = vsnprintf(end, room, format, values);

		va_end(values);
		wanted = (size_t)MAX(length, 0);
		if (wanted < room)
			break;
	}
	advance(text, wanted);
}

void text_add_clean(struct text *text, const char *string)
{
	size_t start = text->length;

	text_add(text, string);
	if (text->bytes)
		str_blot_controls(text->bytes + start);
}

void text_truncate(struct text *text, size_t length)
{
	if (length < text->length) {
		text->length = length;
		text->bytes[length] = '\0';
	}
}

const char *text_string(const struct text *text)
{
	return text->bytes ? text->bytes : "";
}

void text_release(struct text *text)
{
	free(text->bytes);
	*text = (struct text){0};
}
