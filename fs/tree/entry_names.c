#include "fs/tree/entry_names.h"

#include <ctype.h>
#include <limits.h>

#include "resolver/base/text.h"

enum {
	MAX_INDEX_DIGITS = 9,
	SHORTENED_LENGTH = 200,
};

static bool is_control(char c)
{
	return (unsigned char)c < ' ' || c == 0x7f;
}

static bool is_encoded_slash(const char *at)
{
	return at[0] == '%' && at[1] == '2' && (at[2] == 'F' || at[2] == 'f');
}

static const char *shortened_name(const char *words, uint32_t number, struct arena *arena)
{
	char *start = arena_strndup(arena, words, strnlen(words, SHORTENED_LENGTH));

	for (char *at = start; *at; at++) {
		if (is_control(*at) || *at == '/' || *at == '%' || (at == start && *at == '.'))
			*at = '_';
	}
	return arena_printf(arena, "%s~%u", start, number);
}

const char *listed_name(const char *words, uint32_t number, struct arena *arena)
{
	size_t length = 0;
	bool has_slash = false;

	for (const char *at = words; *at; at++) {
		if (is_control(*at) || is_encoded_slash(at))
			return shortened_name(words, number, arena);
		has_slash |= *at == '/';
		length += *at == '/' ? strlen("%2F") : 1;
	}
	if (!length || length > NAME_MAX || str_equal(words, ".") || str_equal(words, "..") ||
	    number_in_name(words) != NO_INDEX)
		return shortened_name(words, number, arena);
	if (!has_slash)
		return words;
	char *name = arena_alloc(arena, length + 1, 1);

	for (char *to = name; *words; words++)
		to = *words == '/' ? stpcpy(to, "%2F") : mempcpy(to, words, 1);
	return name;
}

const char *decoded_name(const char *name, struct arena *arena)
{
	char *words = arena_alloc(arena, strlen(name) + 1, 1);

	for (char *to = words; *name; to++) {
		if (is_encoded_slash(name)) {
			*to = '/';
			name += strlen("%2F");
		} else {
			*to = *name++;
		}
	}
	return words;
}

uint32_t number_in_name(const char *name)
{
	const char *tilde = strrchr(name, '~');

	return tilde ? parse_index(tilde + 1) : NO_INDEX;
}

uint32_t parse_index(const char *digits)
{
	size_t length = strspn(digits, "0123456789");

	if (!length || digits[length] || length > MAX_INDEX_DIGITS ||
	    (*digits == '0' && length > 1))
		return NO_INDEX;
	return (uint32_t)strtoul(digits, NULL, 10);
}

const char *take_filter(const char **name, struct arena *arena)
{
	const char *at = *name;
	char *filter = arena_alloc(arena, strlen(at) + 1, 1);

	for (char *to = filter; *at && *at != ','; to++, at++) {
		*to = *at;
		if (*at == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			*to = (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16);
			at += 2;
		}
	}
	*name = at + (*at == ',');
	return filter;
}
