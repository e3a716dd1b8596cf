#include "fs/event/padding.h"

/* Stretches the last line with spaces, so that the text grows by `room` bytes. */
static void pad(struct text *text, size_t room)
{
	const char *previous = memrchr(text->bytes, '\n', text->length - 1);
	size_t start = previous ? (size_t)(previous + 1 - text->bytes) : 0;
	size_t length = text->length - 1 - start;
	size_t spaces = MIN(room, MAX_DEFINITION_LENGTH - length);

	text_truncate(text, text->length - 1);
	text_repeat(text, ' ', spaces);
	/*
	 * A line that has a whole write to itself would be too long by one: an empty one follows.
	 */
	text_repeat(text, '\n', 1 + room - spaces);
}

void add_padded_lines(struct text *text, const char *lines)
{
	while (*lines) {
		size_t length = strcspn(lines, "\n");
		size_t room = WRITE_SIZE - text->length % WRITE_SIZE;

		if (length >= room && room < WRITE_SIZE)
			pad(text, room);
		text_add_bytes(text, lines, length);
		text_add(text, "\n");
		lines += length + (lines[length] == '\n');
	}
}
