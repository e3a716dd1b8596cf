/* One argument, [+][NAME=]VALUE[:TYPE][@user], and the lists of them in file names. */
#include "fs/parse/scanner.h"

static const struct {
	const char *name;
	enum cast_kind kind;
} named_casts[] = {
	{"string", CAST_STRING}, {"ustring", CAST_USTRING}, {"symbol", CAST_SYMBOL},
	{"symstr", CAST_SYMSTR}, {"char", CAST_CHAR},	    {"u", CAST_UNSIGNED},
	{"s", CAST_SIGNED},	 {"x", CAST_HEX},
};

static bool scan_small(struct scanner *scanner, uint8_t limit, const char *what, uint8_t *small)
{
	const char *start = scanner->at;
	uint64_t number;

	if (!scan_number(scanner, 10, limit, what, &number))
		return false;
	*small = (uint8_t)number;
	return number || scan_fail_at(scanner, start, "%s cannot be 0", what);
}

static bool scan_bits(struct scanner *scanner, struct cast *cast)
{
	const char *start = scanner->at;

	if (!scan_small(scanner, 64, "a size in bits", &cast->bits))
		return false;
	if (cast->bits < 8 || (cast->bits & (cast->bits - 1)))
		return scan_fail_at(scanner, start, "a size is 8, 16, 32 or 64 bits");
	return true;
}

static bool scan_bitfield(struct scanner *scanner, struct cast *cast)
{
	const char *start = scanner->at++;
	uint64_t offset;

	cast->kind = CAST_BITFIELD;
	if (!scan_small(scanner, 64, "a bitfield's width", &cast->bit_width))
		return false;
	if (!scan_literal(scanner, "@"))
		return scan_fail(scanner, "a bitfield is bWIDTH@OFFSET/SIZE");
	if (!scan_number(scanner, 10, 63, "a bitfield's offset", &offset))
		return false;
	cast->bit_offset = (uint8_t)offset;
	if (!scan_literal(scanner, "/"))
		return scan_fail(scanner, "a bitfield is bWIDTH@OFFSET/SIZE, with %%2F for '/'");
	if (!scan_bits(scanner, cast))
		return false;
	if (cast->bit_width + cast->bit_offset > cast->bits)
		return scan_fail_at(scanner, start, "the bitfield does not fit in its container");
	return true;
}

static bool scan_element_type(struct scanner *scanner, struct cast *cast)
{
	bool is_sized = is_digit(scan_peek(scanner, 1));

	if (is_sized && scan_peek(scanner, 0) == 'b')
		return scan_bitfield(scanner, cast);
	for (size_t i = 0; i < COUNT_OF(named_casts); i++) {
		const char *name = named_casts[i].name;

		if (is_sized ? scan_literal(scanner, name) : scan_keyword(scanner, name)) {
			cast->kind = named_casts[i].kind;
			return !is_sized || scan_bits(scanner, cast);
		}
	}
	return scan_fail(scanner, "expected a type: u, s or x with or without a size, string, "
				  "ustring, symbol, symstr, char or bWIDTH@OFFSET/SIZE");
}

static bool scan_type(struct scanner *scanner, struct cast *cast)
{
	if (!scan_element_type(scanner, cast))
		return false;
	if (!scan_literal(scanner, "["))
		return true;
	return scan_small(scanner, MAX_ARRAY_LENGTH, "an array's length", &cast->count) &&
	       (scan_literal(scanner, "]") || scan_fail(scanner, "expected ']'"));
}

/* The '+' of an optional argument, and not that of a load: +8(%di). */
static bool scan_optional_mark(struct scanner *scanner)
{
	struct scanner ahead = *scanner;

	if (!scan_literal(&ahead, "+"))
		return false;
	scan_literal(&ahead, "u");
	if (is_digit(scan_peek(&ahead, 0)) && scan_word(&ahead, "") && scan_literal(&ahead, "("))
		return false;
	return scan_literal(scanner, "+");
}

static bool check_field_name(struct scanner *scanner, const char *name,
			     const struct request *request)
{
	if (!str_is_identifier(name))
		return scan_fail(scanner, "a field's name cannot start with a digit");
	if (strlen(name) > MAX_FIELD_NAME)
		return scan_fail(scanner, "a field's name may have at most %d characters",
				 MAX_FIELD_NAME);
	if (field_name_is_reserved(name))
		return scan_fail(scanner,
				 "a field's name cannot be one that the kernel keeps for itself");
	vec_each(earlier, &request->arguments) {
		if (earlier->name && str_equal(earlier->name, name))
			return scan_fail(scanner, "a field's name cannot be given twice");
	}
	return true;
}

static bool scan_field_name(struct scanner *scanner, const struct request *request,
			    struct argument *argument)
{
	struct scanner ahead = *scanner;
	const char *name = scan_word(&ahead, "");

	if (!name || !scan_literal(&ahead, "="))
		return true;
	if (!check_field_name(scanner, name, request))
		return false;
	argument->name = name;
	*scanner = ahead;
	return true;
}

static bool check_argument(struct scanner *scanner, const char *start,
			   const struct argument *argument)
{
	bool is_set = argument->kind == ARGUMENT_PARAMS || argument->kind == ARGUMENT_VARS;
	enum cast_kind cast = argument->cast.kind;

	if (is_set && (argument->name || argument->steps.count || cast || argument->is_user))
		return scan_fail_at(scanner, start,
				    "a set of variables takes no name, member or type");
	if (argument->kind == ARGUMENT_COMM && (argument->steps.count || argument->cast.count ||
						(cast != CAST_NONE && cast != CAST_STRING)))
		return scan_fail_at(scanner, start, "the name of the task can only be a string");
	return true;
}

static bool is_none(struct scanner scanner)
{
	return (scan_literal(&scanner, "%none") || scan_literal(&scanner, "$none")) &&
	       scanner.at == scanner.end;
}

static bool scan_argument(struct scanner *scanner, struct request *request)
{
	struct argument argument = {0};
	bool follows_none = request->has_arguments && !request->arguments.count;

	if (follows_none || (is_none(*scanner) && request->has_arguments))
		return scan_fail(scanner, "%%none cannot go with other arguments");
	request->has_arguments = true;
	if (is_none(*scanner))
		return true;
	if (request->arguments.count == MAX_ARGUMENTS)
		return scan_fail(scanner, "a probe may have at most %d arguments", MAX_ARGUMENTS);
	argument.is_optional = scan_optional_mark(scanner);
	if (!scan_field_name(scanner, request, &argument))
		return false;

	const char *start = scanner->at;

	if (!scan_expression(scanner, &argument))
		return false;
	argument.text = arena_strndup(scanner->arena, start, (size_t)(scanner->at - start));
	argument.is_user = scan_keyword(scanner, "@user");
	if (scan_literal(scanner, ":") && !scan_type(scanner, &argument.cast))
		return false;
	argument.is_user = argument.is_user || scan_keyword(scanner, "@user");
	if (!scan_expect_end(scanner))
		return false;
	if (!check_argument(scanner, start, &argument))
		return false;
	vec_push(scanner->arena, &request->arguments, argument);
	return true;
}

/* No value begins with a digit, so a field may still be called maxactive. */
bool scan_argument_or_setting(struct scanner *scanner, struct query *query)
{
	struct scanner ahead = *scanner;
	uint64_t count;

	if (scan_literal(&ahead, "%loading") && ahead.at == ahead.end) {
		query->request.is_before_loading = true;
		return true;
	}
	ahead = *scanner;
	if (scan_literal(&ahead, "%exits") && ahead.at == ahead.end) {
		query->request.wants_exits = true;
		return query->request.kind == POINT_RETURN ||
		       scan_fail(scanner, "only a return point takes %%exits");
	}
	ahead = *scanner;
	if (!scan_literal(&ahead, "maxactive=") || !is_digit(scan_peek(&ahead, 0)))
		return scan_argument(scanner, &query->request);
	if (query->request.kind != POINT_RETURN)
		return scan_fail(scanner, "only a return point takes maxactive");
	if (query->maxactive)
		return scan_fail(scanner, "maxactive is given twice");
	const char *start = scanner->at = ahead.at;

	if (!scan_number(scanner, 10, MAX_RETURN_SLOTS, "a number of slots", &count))
		return false;
	query->maxactive = (uint32_t)count;
	return count ? scan_expect_end(scanner)
		     : scan_fail_at(scanner, start, "a number of slots cannot be 0");
}

static bool scan_item(struct scanner *scanner, struct query *query)
{
	scan_blanks(scanner);
	while (scanner->end > scanner->at && is_one_of(scanner->end[-1], BLANKS))
		scanner->end--;
	if (scanner->at == scanner->end)
		return scan_fail(scanner,
				 "an empty item (if a shell ate $params, write %%params instead)");
	if (!scan_literal(scanner, "as="))
		return scan_argument_or_setting(scanner, query);
	if (query->event)
		return scan_fail(scanner, "the event has a name already");
	return scan_event_name(scanner, query);
}

bool parse_argument_list(const char *list, struct query *query, struct arena *arena,
			 struct error *error)
{
	struct scanner scanner;

	if (!scan_start(&scanner, list, arena, error))
		return false;
	for (const char *item = list;;) {
		const char *end = strchrnul(item, ',');

		scanner.at = item;
		scanner.end = end;
		if (!scan_item(&scanner, query))
			return false;
		if (!*end)
			return true;
		item = end + 1;
	}
}
