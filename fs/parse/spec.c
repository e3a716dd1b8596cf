/* perf probe's syntax for a probe and for a range of lines. */
#include "fs/parse/scanner.h"

#define SEPARATORS ";:+@%"

/* The length of "::" at `at`, with the signs of an operator that follows; or 0. */
static size_t scope_length(const char *at)
{
	if (!str_starts_with(at, "::operator"))
		return str_starts_with(at, "::") ? strlen("::") : 0;
	size_t length = strlen("::operator");

	while (is_one_of(at[length], "+-%=<>!&|^") && !is_word_char(at[length + 1]))
		length++;
	return length;
}

/* The first of `set` from `at` that no backslash escapes, and no C++ name holds; else `end`. */
static const char *find_unescaped(const char *at, const char *end, const char *set)
{
	while (at < end && (scope_length(at) || !is_one_of(*at, set)))
		at += *at == '\\' ? 2 : scope_length(at) ?: 1;
	return MIN(at, end);
}

/* The parenthesis that closes the one at `open`; or `open` itself if none does. */
static const char *find_closing(const char *open, const char *end)
{
	size_t depth = 0;

	for (const char *at = open; (at = find_unescaped(at, end, "()")) < end; at++) {
		if (*at == '(')
			depth++;
		else if (--depth == 0)
			return at;
	}
	return open;
}

/* Moves on to the next word, which ends at a blank outside parentheses. False if there is none. */
static bool next_word(struct scanner *scanner)
{
	const char *start = scanner->end + strspn(scanner->end, BLANKS);
	const char *end = start + strlen(start);
	const char *at = find_unescaped(start, end, BLANKS "(");

	while (*at == '(')
		at = find_unescaped(find_closing(at, end) + 1, end, BLANKS "(");
	scanner->at = start;
	scanner->end = at;
	return at > start;
}

static bool start_spec(struct scanner *scanner, const char *spec, struct arena *arena,
		       struct error *error)
{
	if (!scan_start(scanner, spec, arena, error))
		return false;
	scanner->end = spec;
	return next_word(scanner) || scan_fail(scanner, "expected a function or a file");
}

/* Up to the next separator, without its backslashes. NULL if that is nothing. */
static const char *scan_name(struct scanner *scanner)
{
	const char *end = find_unescaped(scanner->at, scanner->end, SEPARATORS);
	char *name = arena_alloc(scanner->arena, (size_t)(end - scanner->at) + 1, 1);

	for (char *to = name; scanner->at < end; *to++ = *scanner->at++) {
		if (*scanner->at == '\\' && scanner->at + 1 < end)
			scanner->at++;
	}
	return *name ? name : NULL;
}

static bool looks_like_file(const char *name, const struct vocabulary *vocabulary)
{
	return strpbrk(name, "./") && !vocabulary->is_function(vocabulary->context, name);
}

/* The name that a place starts with, if any: a function's, a glob, or a file's. */
static void scan_function_or_file(struct scanner *scanner, const struct vocabulary *vocabulary,
				  bool may_be_file, struct request *request)
{
	const char *start = scanner->at;
	const char *name = scan_name(scanner);

	if (!name)
		return;
	if (find_unescaped(start, scanner->at, "*?[") < scanner->at &&
	    !vocabulary->is_function(vocabulary->context, name)) {
		request->function_is_glob = true;
		request->function =
			arena_strndup(scanner->arena, start, (size_t)(scanner->at - start));
	} else if (may_be_file && looks_like_file(name, vocabulary)) {
		request->file = name;
	} else {
		request->function = name;
	}
}

/* After '@'. */
static bool scan_file(struct scanner *scanner, struct request *request)
{
	if (request->file)
		return scan_fail(scanner, "the file is given twice");
	request->file = scan_name(scanner);
	return request->file || scan_fail(scanner, "expected a file");
}

static bool scan_line(struct scanner *scanner, uint32_t *line)
{
	uint64_t number;

	if (!scan_number(scanner, 10, INT32_MAX, "a line's number", &number))
		return false;
	*line = (uint32_t)number;
	return true;
}

static bool scan_offset(struct scanner *scanner, struct request *request)
{
	/* An oops puts the function's size behind the offset. */
	return scan_number(scanner, 0, UINT32_MAX, "an offset", &request->offset) &&
	       (!scan_literal(scanner, "/") ||
		scan_number(scanner, 0, UINT32_MAX, "a size", &request->symbol_size));
}

static bool scan_pattern(struct scanner *scanner, struct request *request)
{
	if (scanner->at == scanner->end)
		return scan_fail(scanner, "expected a pattern");
	request->pattern =
		arena_strndup(scanner->arena, scanner->at, (size_t)(scanner->end - scanner->at));
	scanner->at = scanner->end;
	return true;
}

/* One of :LINE, +OFFSET, %return and ;PATTERN. */
static bool scan_position(struct scanner *scanner, struct request *request)
{
	if (!is_one_of(scan_peek(scanner, 0), SEPARATORS))
		return scan_expect_end(scanner);
	if (request->kind != POINT_ENTRY)
		return scan_fail(scanner,
				 "only one of :LINE, +OFFSET, %%return and ;PATTERN may be given");
	if (scan_literal(scanner, ":")) {
		if (is_word_char(scan_peek(scanner, 0)) && !is_digit(scan_peek(scanner, 0)))
			return scan_fail(scanner, "expected a line's number (MODULE:FUNCTION needs "
						  "a module of this kernel)");
		request->kind = request->function ? POINT_LINE : POINT_FILE_LINE;
		return scan_line(scanner, &request->line);
	}
	if (scan_literal(scanner, ";")) {
		request->kind = POINT_PATTERN;
		return scan_pattern(scanner, request);
	}
	if (!request->function)
		return scan_fail(scanner, "an offset or a return needs a function");
	if (scan_literal(scanner, "+")) {
		request->kind = POINT_OFFSET;
		return scan_offset(scanner, request);
	}
	request->kind = scan_keyword(scanner, "%path") ? POINT_PATH : POINT_RETURN;
	return request->kind == POINT_PATH || scan_keyword(scanner, "%return") ||
	       scan_fail(scanner, "expected %%return or %%path");
}

static bool scan_code_place(struct scanner *scanner, const struct vocabulary *vocabulary,
			    struct request *request)
{
	const char *start = scanner->at;
	const char *separator = find_unescaped(start, scanner->end, SEPARATORS);
	const char *pattern = find_unescaped(start, scanner->end, ";");
	bool may_be_file = separator < scanner->end && is_one_of(*separator, ":;") &&
			   find_unescaped(start, pattern, "@") == pattern;

	scan_function_or_file(scanner, vocabulary, may_be_file, request);
	while (scanner->at < scanner->end) {
		if (!(scan_literal(scanner, "@") ? scan_file(scanner, request)
						 : scan_position(scanner, request)))
			return false;
	}
	if (!request->function && !request->file)
		return scan_fail_at(scanner, start, "expected a function or a file");
	if (!request->function && request->kind == POINT_ENTRY)
		return scan_fail(scanner, "a file needs :LINE or ;PATTERN");
	return true;
}

/* Whether NAME:WORD comes next, which NAME:LINE is not. */
static bool has_qualifier(struct scanner scanner)
{
	return scan_word(&scanner, "") && scan_literal(&scanner, ":") &&
	       is_word_char(scan_peek(&scanner, 0)) && !is_digit(scan_peek(&scanner, 0));
}

static bool scan_marker(struct scanner *scanner, struct request *request)
{
	request->kind = POINT_MARKER;
	if (has_qualifier(*scanner)) {
		scan_literal(scanner, "sdt_");
		request->provider = scan_name(scanner);
		scan_literal(scanner, ":");
	}
	request->function = scan_name(scanner);
	if (!request->function)
		return scan_fail(scanner, "expected a marker's name");
	return scan_expect_end(scanner);
}

/* Takes "MODULE:", unless what follows is a line's number, or was more likely meant as one. */
static void scan_leading_module(struct scanner *scanner, const struct vocabulary *vocabulary,
				struct query *query)
{
	struct scanner ahead = *scanner;
	const char *name = scan_word(&ahead, "-");

	if (!name || !scan_literal(&ahead, ":") || is_digit(scan_peek(&ahead, 0)) ||
	    !(is_word_char(scan_peek(&ahead, 0)) || is_one_of(scan_peek(&ahead, 0), "*?[")))
		return;
	if (vocabulary->is_module && (vocabulary->is_module(vocabulary->context, name) ||
				      !vocabulary->is_function(vocabulary->context, name)))
		query->module = name;
	else if (!vocabulary->module || !str_equal(name, vocabulary->module))
		return;
	*scanner = ahead;
}

static bool scan_place(struct scanner *scanner, const struct vocabulary *vocabulary,
		       struct query *query)
{
	struct request *request = &query->request;
	struct scanner ahead = *scanner;

	if (scan_literal(scanner, "%") ||
	    (has_qualifier(*scanner) && str_starts_with(scanner->at, "sdt_")))
		return scan_marker(scanner, request);
	if (scan_literal(&ahead, "0x") && scan_word(&ahead, "") && ahead.at == ahead.end) {
		request->kind = POINT_ADDRESS;
		return scan_number(scanner, 16, UINT64_MAX, "an address", &request->offset);
	}
	scan_leading_module(scanner, vocabulary, query);
	return scan_code_place(scanner, vocabulary, request);
}

static bool scan_event_prefix(struct scanner *scanner, struct query *query)
{
	struct scanner name = *scanner;

	name.end = find_unescaped(scanner->at, scanner->end, "=;@+%");
	if (name.end == scanner->end || *name.end != '=')
		return true;
	scanner->at = name.end + 1;
	return scan_event_name(&name, query);
}

/* "[MODULE]" or "[MODULE BUILD-ID]", as a backtrace has it. */
static bool scan_module(struct scanner *scanner, struct query *query)
{
	struct scanner ahead = *scanner;

	if (!next_word(&ahead) || !scan_literal(&ahead, "["))
		return true;
	*scanner = ahead;
	query->module = scan_word(scanner, "-");
	if (query->module && scanner->at == scanner->end && next_word(scanner))
		scan_word(scanner, "");
	if (!query->module || !scan_literal(scanner, "]"))
		return scan_fail(scanner, "expected a module's name in brackets");
	return scan_expect_end(scanner);
}

bool parse_probe(const char *spec, const struct vocabulary *vocabulary, struct query *query,
		 struct arena *arena, struct error *error)
{
	struct scanner scanner;

	if (!start_spec(&scanner, spec, arena, error) || !scan_event_prefix(&scanner, query) ||
	    !scan_place(&scanner, vocabulary, query) || !scan_module(&scanner, query))
		return false;
	while (next_word(&scanner)) {
		if (!scan_argument_or_setting(&scanner, query))
			return false;
	}
	return true;
}

/* After ':', FIRST[+COUNT|-LAST]. */
static bool scan_range(struct scanner *scanner, struct line_range *range)
{
	const char *start = scanner->at;
	uint32_t count;

	if (!scan_line(scanner, &range->first))
		return false;
	if (scan_literal(scanner, "+")) {
		if (!scan_line(scanner, &count))
			return false;
		if (!count)
			return scan_fail_at(scanner, start, "the range is empty");
		range->last = range->first + count - 1;
	} else if (!scan_literal(scanner, "-")) {
		return true;
	} else if (!scan_line(scanner, &range->last)) {
		return false;
	}
	range->is_open_ended = false;
	return range->first <= range->last || scan_fail_at(scanner, start, "the range is empty");
}

bool parse_line_range(const char *spec, const struct vocabulary *vocabulary,
		      struct request *request, struct line_range *range, struct arena *arena,
		      struct error *error)
{
	struct scanner scanner;

	*range = (struct line_range){.is_open_ended = true};
	if (!start_spec(&scanner, spec, arena, error))
		return false;
	scan_function_or_file(&scanner, vocabulary,
			      find_unescaped(scanner.at, scanner.end, "@") == scanner.end, request);
	if (scan_literal(&scanner, "@") && !scan_file(&scanner, request))
		return false;
	if (!request->function && !request->file)
		return scan_fail(&scanner, "expected a function or a file");
	request->kind = request->function ? POINT_LINES : POINT_FILE_LINE;
	if (scan_literal(&scanner, ":") && !scan_range(&scanner, range))
		return false;
	if (!scan_expect_end(&scanner))
		return false;
	return !next_word(&scanner) || scan_fail(&scanner, "a range of lines takes no arguments");
}
