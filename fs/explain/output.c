#include "fs/explain/output.h"

void add_json_string(struct text *text, const char *string)
{
	if (string)
		add_json_bytes(text, string, strlen(string));
	else
		text_add(text, "null");
}

void add_harmless(struct text *text, const char *string)
{
	add_harmless_bytes(text, string, strlen(string));
}

void add_unsigned(struct text *text, uint64_t number)
{
	char digits[sizeof("18446744073709551615")];
	size_t start = sizeof(digits);

	do
		digits[--start] = (char)('0' + number % 10);
	while (number /= 10);
	text_add_bytes(text, digits + start, sizeof(digits) - start);
}

void add_signed(struct text *text, int64_t number)
{
	text_add_bytes(text, "-", number < 0);
	add_unsigned(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void add_json_member(struct text *text, const char *name, const char *string)
{
	if (!string)
		return;
	text_add(text, ",\"");
	text_add(text, name);
	text_add(text, "\":");
	add_json_string(text, string);
}

void add_json_id(struct text *text, int32_t id)
{
	if (id < 0)
		text_add(text, "null");
	else
		add_signed(text, id);
}

void add_json_position(struct text *text, const struct position *position)
{
	text_add(text, "\"function\":");
	add_json_string(text, position ? position->function : NULL);
	text_add(text, ",\"file\":");
	add_json_string(text, position ? position->file : NULL);
	text_add(text, ",\"line\":");
	if (position && position->file && position->line)
		add_unsigned(text, position->line);
	else
		text_add(text, "null");
}

void add_position(struct text *text, const struct position *position)
{
	if (position->file) {
		add_harmless(text, position->file);
		text_add(text, position->line ? ":" : "");
		if (position->line)
			add_unsigned(text, position->line);
		text_add(text, "  ");
	}
	add_harmless(text, position->function ?: "?");
}
