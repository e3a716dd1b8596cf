#include "fs/parse/scanner.h"

#include <inttypes.h>

enum {
	QUOTED_LENGTH = 80 /* on each side of the place of an error */
};

bool scan_start(struct scanner *scanner, const char *text, struct arena *arena, struct error *error)
{
	size_t length = strlen(text);

	*scanner = (struct scanner){text, text, text + length, arena, error};
	if (length > MAX_QUERY_LENGTH)
		return error_fail(error, ENOENT,
				  "a request may have %d characters, and this one has %zu",
				  MAX_QUERY_LENGTH, length);
	return true;
}

void scan_complain(struct scanner *scanner, const char *place, const char *format, ...)
{
	int before = (int)MIN(place - scanner->text, QUOTED_LENGTH);
	va_list values;

	va_start(values, format);
	const char *complaint = arena_vprintf(scanner->arena, format, values);

	va_end(values);
	error_set(scanner->error, ENOENT, "%s: %s%.*s<HERE>%.*s%s", complaint,
		  place - before > scanner->text ? "..." : "", before, place - before,
		  QUOTED_LENGTH, place, strlen(place) > QUOTED_LENGTH ? "..." : "");
}

void scan_blanks(struct scanner *scanner)
{
	while (is_one_of(scan_peek(scanner, 0), BLANKS))
		scanner->at++;
}

static bool comes_next(const struct scanner *scanner, const char *literal)
{
	return strlen(literal) <= (size_t)(scanner->end - scanner->at) &&
	       str_starts_with(scanner->at, literal);
}

bool scan_literal(struct scanner *scanner, const char *literal)
{
	if (!comes_next(scanner, literal))
		return false;
	scanner->at += strlen(literal);
	return true;
}

bool scan_keyword(struct scanner *scanner, const char *keyword)
{
	return !is_word_char(scan_peek(scanner, strlen(keyword))) && scan_literal(scanner, keyword);
}

const char *scan_word(struct scanner *scanner, const char *extra)
{
	const char *start = scanner->at;

	while (is_word_char(scan_peek(scanner, 0)) || is_one_of(scan_peek(scanner, 0), extra))
		scanner->at++;
	if (scanner->at == start)
		return NULL;
	return arena_strndup(scanner->arena, start, (size_t)(scanner->at - start));
}

bool scan_number(struct scanner *scanner, int base, uint64_t limit, const char *what,
		 uint64_t *number)
{
	const char *start = scanner->at;
	const char *word = scan_word(scanner, "");
	char *rest;

	if (!word || !is_digit(*word))
		return scan_fail_at(scanner, start, "expected %s", what);
	errno = 0;
	*number = strtoull(word, &rest, base);
	if (*rest)
		return scan_fail_at(scanner, start, "expected %s", what);
	if (errno || *number > limit)
		return scan_fail_at(scanner, start, "%s may be at most %" PRIu64, what, limit);
	return true;
}

bool scan_expect_end(struct scanner *scanner)
{
	return scanner->at == scanner->end || scan_fail(scanner, "unexpected text");
}
