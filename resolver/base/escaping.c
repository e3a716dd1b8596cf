#include "resolver/base/escaping.h"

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

void add_harmless_bytes(struct text *text, const char *bytes, size_t length)
{
	add_escaped(text, bytes, length, false);
}
