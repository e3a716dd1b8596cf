/*
 * The value of an argument. Blanks may stand between the parts.
 *
 *   unary:   '*' unary | '&' unary | '(' [struct|union] NAME '*' ')' unary | primary postfix...
 *   postfix: '.' [CLASS::]NAME | '->' [CLASS::]NAME | '[' NUMBER ']'
 *   primary: NAME | '(' unary ')' | $NAME | %NAME | @SYMBOL[+-N] | \NUMBER | +-[u]N '(' unary ')'
 */
#include "fs/parse/scanner.h"

static const struct special {
	const char *name;
	enum argument_kind kind;
	bool is_numbered;
} specials[] = {
	{"retval", ARGUMENT_RETVAL, false},   {"params", ARGUMENT_PARAMS, false},
	{"vars", ARGUMENT_VARS, false},	      {"caller", ARGUMENT_CALLER, false},
	{"comm", ARGUMENT_COMM, false},	      {"stack", ARGUMENT_STACK, false},
	{"stack", ARGUMENT_STACK_SLOT, true}, {"arg", ARGUMENT_ABI_SLOT, true},
};

static bool scan_unary(struct scanner *scanner, struct argument *argument, unsigned depth);

static bool add_step(struct scanner *scanner, struct argument *argument, struct step step)
{
	if (argument->steps.count == MAX_STEPS)
		return scan_fail(scanner, "an argument may take at most %d steps", MAX_STEPS);
	vec_push(scanner->arena, &argument->steps, step);
	return true;
}

static bool scan_closing(struct scanner *scanner, const char *bracket)
{
	scan_blanks(scanner);
	return scan_literal(scanner, bracket) || scan_fail(scanner, "expected '%s'", bracket);
}

/* True for a minus. */
static bool scan_sign(struct scanner *scanner)
{
	return !scan_literal(scanner, "+") && scan_literal(scanner, "-");
}

static bool scan_magnitude(struct scanner *scanner, bool is_negative, uint64_t limit,
			   const char *what, int64_t *number)
{
	uint64_t magnitude;

	if (!scan_number(scanner, 0, limit, what, &magnitude))
		return false;
	*number = (int64_t)(is_negative ? -magnitude : magnitude);
	return true;
}

/* Steps over the name of a special value, up to its number if it has one. */
static const struct special *scan_special_name(struct scanner *scanner)
{
	for (const struct special *special = specials; special < specials + COUNT_OF(specials);
	     special++) {
		bool has_number = is_digit(scan_peek(scanner, strlen(special->name)));

		if (special->is_numbered ? has_number && scan_literal(scanner, special->name)
					 : scan_keyword(scanner, special->name))
			return special;
	}
	return NULL;
}

static bool scan_register(struct scanner *scanner, struct argument *argument)
{
	/* The brackets belong to the name on csky: regs[0]. */
	argument->kind = ARGUMENT_REGISTER;
	argument->word = scan_word(scanner, "[]");
	return argument->word || scan_fail(scanner, "expected a register's name");
}

/* After '$' or '%'. */
static bool scan_special(struct scanner *scanner, struct argument *argument, bool may_be_register)
{
	const char *start = scanner->at;
	const struct special *special = scan_special_name(scanner);

	if (!special && may_be_register)
		return scan_register(scanner, argument);
	if (!special)
		return scan_fail(scanner, "expected params, vars, retval, caller, comm, stack, "
					  "stackN or argN");
	argument->kind = special->kind;
	if (!special->is_numbered)
		return true;
	if (!scan_magnitude(scanner, false, UINT16_MAX, "a slot's number", &argument->number))
		return false;
	if (argument->kind == ARGUMENT_ABI_SLOT && !argument->number)
		return scan_fail_at(scanner, start, "arguments are counted from 1");
	return true;
}

static bool scan_symbol(struct scanner *scanner, struct argument *argument)
{
	if (is_digit(scan_peek(scanner, 0)))
		return scan_fail(scanner, "an address changes from boot to boot, so give a symbol");
	argument->kind = ARGUMENT_SYMBOL;
	argument->word = scan_word(scanner, ".");
	if (!argument->word)
		return scan_fail(scanner, "expected a symbol");
	if (!is_one_of(scan_peek(scanner, 0), "+-") || !is_digit(scan_peek(scanner, 1)))
		return true;
	return scan_magnitude(scanner, scan_sign(scanner), INT32_MAX, "an offset",
			      &argument->number);
}

static bool scan_immediate(struct scanner *scanner, struct argument *argument)
{
	bool is_negative = scan_sign(scanner);

	argument->kind = ARGUMENT_IMMEDIATE;
	return scan_magnitude(scanner, is_negative,
			      is_negative ? (uint64_t)INT64_MAX + 1 : UINT64_MAX, "a number",
			      &argument->number);
}

static bool scan_load(struct scanner *scanner, struct argument *argument, unsigned depth)
{
	bool is_negative = scan_sign(scanner);
	struct step step = {.kind = scan_literal(scanner, "u") ? STEP_USER_LOAD : STEP_LOAD};

	if (!scan_magnitude(scanner, is_negative, INT32_MAX, "an offset", &step.number))
		return false;
	if (!scan_literal(scanner, "("))
		return scan_fail(scanner, "expected '('");
	return scan_unary(scanner, argument, depth + 1) && scan_closing(scanner, ")") &&
	       add_step(scanner, argument, step);
}

static const char *scan_identifier(struct scanner *scanner)
{
	scan_blanks(scanner);
	return is_digit(scan_peek(scanner, 0)) ? NULL : scan_word(scanner, "");
}

static bool scan_primary(struct scanner *scanner, struct argument *argument, unsigned depth)
{
	if (scan_literal(scanner, "("))
		return scan_unary(scanner, argument, depth + 1) && scan_closing(scanner, ")");
	if (scan_literal(scanner, "$"))
		return scan_special(scanner, argument, false);
	if (scan_literal(scanner, "%"))
		return scan_special(scanner, argument, true);
	if (scan_literal(scanner, "@"))
		return scan_symbol(scanner, argument);
	if (scan_literal(scanner, "\\"))
		return scan_immediate(scanner, argument);
	if (is_one_of(scan_peek(scanner, 0), "+-"))
		return scan_load(scanner, argument, depth);
	argument->kind = ARGUMENT_VARIABLE;
	argument->word = scan_identifier(scanner);
	return argument->word || scan_fail(scanner, "expected a variable's name");
}

/* With the base classes that it is to be found in, if any. */
static const char *scan_member(struct scanner *scanner)
{
	const char *start = scanner->at;

	do {
		if (!scan_identifier(scanner))
			return NULL;
	} while (scan_literal(scanner, "::"));
	return arena_strndup(scanner->arena, start, (size_t)(scanner->at - start));
}

static bool scan_postfixes(struct scanner *scanner, struct argument *argument)
{
	for (;;) {
		struct step step = {.kind = STEP_MEMBER};

		scan_blanks(scanner);
		if (scan_literal(scanner, ".") || scan_literal(scanner, "->")) {
			step.word = scan_member(scanner);
			if (!step.word)
				return scan_fail(scanner, "expected a member's name");
		} else if (scan_literal(scanner, "[")) {
			step.kind = STEP_INDEX;
			scan_blanks(scanner);
			if (!scan_magnitude(scanner, scan_sign(scanner), INT32_MAX,
					    "a constant index", &step.number) ||
			    !scan_closing(scanner, "]"))
				return false;
		} else {
			return true;
		}
		if (!add_step(scanner, argument, step))
			return false;
	}
}

static bool starts_value(const struct scanner *scanner)
{
	char next = scan_peek(scanner, 0);

	if (next == '-')
		return scan_peek(scanner, 1) != '>';
	if (next == '@')
		return !scan_keyword(&(struct scanner){.at = scanner->at, .end = scanner->end},
				     "@user");
	return is_word_char(next) || is_one_of(next, "(*&$%\\+");
}

/* The name of the type, if a cast comes next. A value must follow: `(a).b` is no cast. */
static const char *scan_cast_prefix(struct scanner *scanner, bool *is_to_pointer)
{
	struct scanner ahead = *scanner;

	if (!scan_literal(&ahead, "("))
		return NULL;
	do {
		scan_blanks(&ahead);
	} while (scan_keyword(&ahead, "const") || scan_keyword(&ahead, "struct") ||
		 scan_keyword(&ahead, "union"));
	const char *type = scan_identifier(&ahead);

	scan_blanks(&ahead);
	*is_to_pointer = scan_literal(&ahead, "*");
	scan_blanks(&ahead);
	if (!type || !scan_literal(&ahead, ")"))
		return NULL;
	scan_blanks(&ahead);
	if (!starts_value(&ahead))
		return NULL;
	*scanner = ahead;
	return type;
}

static bool scan_unary(struct scanner *scanner, struct argument *argument, unsigned depth)
{
	if (depth > MAX_STEPS)
		return scan_fail(scanner, "an argument may nest at most %d deep", MAX_STEPS);
	scan_blanks(scanner);
	if (scan_literal(scanner, "*"))
		return scan_unary(scanner, argument, depth + 1) &&
		       add_step(scanner, argument, (struct step){.kind = STEP_DEREFERENCE});
	if (scan_literal(scanner, "&"))
		return scan_unary(scanner, argument, depth + 1) &&
		       add_step(scanner, argument, (struct step){.kind = STEP_ADDRESS});

	const char *start = scanner->at;
	bool is_to_pointer = false;
	const char *type = scan_cast_prefix(scanner, &is_to_pointer);

	if (type && !is_to_pointer)
		return scan_fail_at(
			scanner, start,
			"a cast must be to a pointer; for a number, write VALUE:s32 or the like");
	if (type)
		return scan_unary(scanner, argument, depth + 1) &&
		       add_step(scanner, argument, (struct step){.kind = STEP_CAST, .word = type});
	return scan_primary(scanner, argument, depth) && scan_postfixes(scanner, argument);
}

bool scan_expression(struct scanner *scanner, struct argument *argument)
{
	return scan_unary(scanner, argument, 0);
}
