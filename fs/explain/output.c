#include "fs/explain/output.h"

/* Of a character beyond ASCII that is well formed and no control; else 0. */
static size_t wide_character_length(const uint8_t *at, const uint8_t *end)
{
	static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
	size_t length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
	uint32_t code = *at & (0x7fU >> length);

	if (!length || length > (size_t)(end - at))
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3fU);
	}
	return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)
		       ? 0
		       : length;
}

static void add_escaped(struct text *text, const char *bytes, size_t length, bool is_json)
{
	const uint8_t *at = (const uint8_t *)bytes;
	const uint8_t *end = at + length;
	const uint8_t *plain = at;

	while (at < end) {
		bool is_quoted = is_json && (*at == '"' || *at == '\\');
		size_t step = *at >= 0x7f ? wide_character_length(at, end)
					  : (*at >= ' ' && !is_quoted) || (*at == '\t' && !is_json);

		at += step;
		if (step)
			continue;
		text_add_bytes(text, plain, (size_t)(at - plain));
		if (is_quoted)
			text_add(text, *at == '"' ? "\\\"" : "\\\\");
		else
			text_printf(text, is_json ? "\\u%04x" : "\\x%02x", *at);
		plain = ++at;
	}
	text_add_bytes(text, plain, (size_t)(at - plain));
}

void add_json_bytes(struct text *text, const char *bytes, size_t length)
{
	text_add_bytes(text, "\"", 1);
	add_escaped(text, bytes, length, true);
	text_add_bytes(text, "\"", 1);
}

void add_json_string(struct text *text, const char *string)
{
	if (string)
		add_json_bytes(text, string, strlen(string));
	else
		text_add(text, "null");
}

void add_harmless(struct text *text, const char *string)
{
	add_escaped(text, string, strlen(string), false);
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
