#include "fs/explain/printed.h"

#include "resolver/base/hash.h"
#include "resolver/base/str.h"

#define SYSLOG_TAG "kernel: "

enum {
	LONGEST_SYSLOG_PREFIX = 120,
	LONGEST_BRACKET = 48,
	/* A shorter word of hex digits is more likely a name, such as "add". */
	SHORTEST_BARE_ADDRESS = 6,
};

const char *read_decimal(const char *at, uint64_t *number)
{
	if (!is_digit(*at))
		return NULL;
	for (*number = 0; is_digit(*at); at++) {
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, *at - '0', number))
			return NULL;
	}
	return at;
}

/* -1 if it is no digit. A table, since a branch between digits and letters cannot be predicted. */
static int hex_value(char c)
{
	static const uint8_t one_more[UINT8_MAX + 1] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
		12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};

	return one_more[(uint8_t)c] - 1;
}

static bool has_hex_mark(const char *at)
{
	return at[0] == '0' && at[1] == 'x';
}

const char *read_hex(const char *at, uint64_t *number)
{
	uint64_t sum = 0;

	at += has_hex_mark(at) ? 2 : 0;
	if (hex_value(*at) < 0)
		return NULL;
	for (int digit; (digit = hex_value(*at)) >= 0; at++) {
		if (sum >> 60)
			return NULL;
		sum = sum << 4 | (uint64_t)digit;
	}
	*number = sum;
	return at;
}

bool printed_number(const char *text, uint64_t *number)
{
	bool is_negative = *text == '-';
	const char *digits = text + is_negative;
	const char *end =
		has_hex_mark(digits) ? read_hex(digits, number) : read_decimal(digits, number);

	if (!end || *end)
		return false;
	*number = is_negative ? -*number : *number;
	return true;
}

uint64_t hash_printed_address(uint64_t seed, const struct printed_address *address)
{
	const uint64_t numbers[] = {address->offset, address->size, address->loaded,
				    address->has_offset};

	seed = hash_string(hash_string(seed, address->symbol), address->module);
	return hash_bytes(seed, numbers, sizeof(numbers));
}

bool is_symbol_char(char c)
{
	return is_word_char(c) || c == '.' || c == '$';
}

static const char *keep(char **strings, const char *start, const char *end)
{
	char *copy = *strings;

	*strings = mempcpy(copy, start, (size_t)(end - start));
	*(*strings)++ = '\0';
	return copy;
}

/* " [name]", or " [name BUILD-ID]". Returns `at` if there is none. */
static const char *read_module(const char *at, struct printed_address *address, char **strings)
{
	if (at[0] != ' ' || at[1] != '[')
		return at;
	const char *name = at + 2;
	const char *end = name;

	while (is_word_char(*end) || *end == '-')
		end++;
	const char *close = *end == ' ' ? end + 1 + strspn(end + 1, "0123456789abcdef") : end;

	if (end == name || end - name > MAX_MODULE_LENGTH || *close != ']')
		return at;
	address->module = keep(strings, name, end);
	return close + 1;
}

/* The option sym-addr adds " <ffffffff81234567>". Returns `at` if there is none. */
static const char *read_loaded(const char *at, uint64_t *loaded)
{
	uint64_t number;
	const char *end = at[0] == ' ' && at[1] == '<' ? read_hex(at + 2, &number) : NULL;

	if (!end || *end != '>')
		return at;
	*loaded = number;
	return end + 1;
}

const char *read_address(const char *at, struct printed_address *address, char **strings)
{
	const char *end = at;
	uint64_t number;

	*address = (struct printed_address){0};
	while (is_symbol_char(*end))
		end++;
	if (read_hex(at, &number) == end && *end != '+' &&
	    (is_digit(*at) || end - at >= SHORTEST_BARE_ADDRESS)) {
		address->offset = number;
		return read_loaded(end, &address->loaded);
	}
	if (end == at || end - at > MAX_SYMBOL_LENGTH || is_digit(*at))
		return NULL;
	const char *name_end = end;

	address->has_offset = *end == '+';
	if (address->has_offset)
		end = has_hex_mark(end + 1) ? read_hex(end + 1, &address->offset) : NULL;
	if (end && address->has_offset && *end == '/')
		end = has_hex_mark(end + 1) ? read_hex(end + 1, &address->size) : NULL;
	if (!end)
		return NULL;
	address->symbol = keep(strings, at, name_end);
	return read_loaded(read_module(end, address, strings), &address->loaded);
}

/* "[   12.345678]", "[  T123]", "[    C0]", or any date and time in brackets. */
static const char *read_bracket(const char *at, struct log_prefix *prefix)
{
	const char *close = *at == '[' ? memchr(at, ']', strnlen(at, LONGEST_BRACKET)) : NULL;
	uint64_t number;

	if (!close || (close[1] && close[1] != ' ' && close[1] != '['))
		return NULL;
	const char *inside = skip_blanks(at + 1);
	const char *point = read_decimal(inside, &number);

	if (point && *point == '.')
		prefix->time = inside;
	else if ((*inside == 'T' || *inside == 'C') && read_decimal(inside + 1, &number) == close)
		*(*inside == 'T' ? &prefix->pid : &prefix->cpu) = (int32_t)(number & INT32_MAX);
	else if (!is_digit(close[-1]) || close - at < (long)strlen("[00:00:00"))
		return NULL;
	return close + 1 + (close[1] == ' ');
}

/* "<4>" of dmesg -r, or "4,512,9876543,-;" of /dev/kmsg. */
static const char *read_level(const char *at)
{
	uint64_t number;
	const char *end = read_decimal(at + (*at == '<'), &number);

	if (end && *at == '<')
		return *end == '>' ? end + 1 : NULL;
	if (!end || *end != ',')
		return NULL;
	end += strcspn(end, "; ");
	return *end == ';' ? end + 1 : NULL;
}

/* A time of day, with or without an ISO date, as terminals and `dmesg --time-format` print it. */
static const char *read_clock(const char *at)
{
	size_t length = is_digit(*at) ? strspn(at, "0123456789-+:.,TZ") : 0;
	bool is_date = length == strlen("2000-01-01") && at[4] == '-' && at[7] == '-';

	return at[length] == ' ' && (is_date || (length >= strlen("00:00:00") &&
						 at[length - 1] != ':' && memchr(at, ':', length)))
		       ? at + length + 1
		       : NULL;
}

static const char *read_syslog_tag(const char *line)
{
	const char *tag = *line == ' ' ? NULL
				       : memmem(line, strnlen(line, LONGEST_SYSLOG_PREFIX),
						SYSLOG_TAG, strlen(SYSLOG_TAG));

	/* Further on in an event, it is a part of that. */
	if (!tag || (tag > line && tag[-1] != ' ') || memmem(line, (size_t)(tag - line), ": ", 2))
		return NULL;
	return tag + strlen(SYSLOG_TAG);
}

const char *read_log_prefix(const char *line, struct log_prefix *prefix)
{
	const char *at = read_syslog_tag(line) ?: line;

	*prefix = (struct log_prefix){NULL, -1, -1};
	for (const char *end; (end = read_bracket(at, prefix) ?: read_level(at) ?: read_clock(at));)
		at = end;
	return at;
}
