/* What the parsers share: a position in the text, and errors that point at it. */
#pragma once

#include "fs/parse/query.h"
#include "resolver/base/text.h"

#define BLANKS " \t\r\n"

struct scanner {
	const char *text; /* all of it, for messages */
	const char *at;
	const char *end; /* of the word that is being read */
	struct arena *arena;
	struct error *error;
};

/* Fails if the text is too long. */
bool scan_start(struct scanner *scanner, const char *text, struct arena *arena,
		struct error *error);
PRINTF(3, 4)
void scan_complain(struct scanner *scanner, const char *place, const char *format, ...);

/* For `return scan_fail(...)`, as with error_fail(). */
#define scan_fail(scanner, ...) (scan_complain(scanner, (scanner)->at, __VA_ARGS__), false)
#define scan_fail_at(scanner, place, ...) (scan_complain(scanner, place, __VA_ARGS__), false)

/* NUL past the end of the word. */
static inline char scan_peek(const struct scanner *scanner, size_t ahead)
{
	if (ahead < (size_t)(scanner->end - scanner->at))
		return scanner->at[ahead];
	return '\0';
}

static inline bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

void scan_blanks(struct scanner *scanner);
/* These step over what they find, and do not move otherwise. */
bool scan_literal(struct scanner *scanner, const char *literal);
bool scan_keyword(struct scanner *scanner, const char *keyword);
/* Word characters and those in `extra`; NULL if there are none. */
const char *scan_word(struct scanner *scanner, const char *extra);

/* `base` is as for strtoull(), and `what` names the number in a complaint. */
bool scan_number(struct scanner *scanner, int base, uint64_t limit, const char *what,
		 uint64_t *number);
bool scan_expect_end(struct scanner *scanner);

/* The rest of the word as [GROUP:]EVENT. */
bool scan_event_name(struct scanner *scanner, struct query *query);
/* The rest of the word as one more argument, or as maxactive=NUMBER. */
bool scan_argument_or_setting(struct scanner *scanner, struct query *query);
/* An argument's value: its kind, word, number and steps. */
bool scan_expression(struct scanner *scanner, struct argument *argument);
