/*
 * Debug info says where a variable is, and never that it is unchanged. So to carry a value on to
 * lines where it is optimised out, we read the text. In doubt, a line assigns: a macro may assign
 * any argument that is a bare name, unless the image has a function that is called the same.
 */
#include "resolver/path/assignments.h"

#include "resolver/base/str.h"
#include "resolver/base/text.h"
#include "resolver/site/marks.h"

enum use {
	USE_READS,
	USE_ASSIGNS,
	USE_ESCAPES,
};

static const char *skip_blanks_back(const char *start, const char *at)
{
	while (at > start && strchr(" \t\n", at[-1]))
		at--;
	return at;
}

static bool is_assignment(const char *after)
{
	size_t length = strspn(after, "+-*/%&|^<>");

	if (length == 2 && *after == after[1] && strchr("+-", *after))
		return true;
	return after[length] == '=' && after[length + 1] != '=' &&
	       !(length == 1 && strchr("<>", *after));
}

static bool leaves_arguments(const struct chart *chart, const char *name)
{
	static const char *const harmless[] = {"if",	 "while",  "switch",   "return",
					       "sizeof", "likely", "unlikely", "min",
					       "max",	 "min_t",  "max_t",    "container_of"};

	for (size_t i = 0; i < COUNT_OF(harmless); i++) {
		if (str_equal(name, harmless[i]))
			return true;
	}
	for (const struct debuginfo *debug = chart->body.debug; debug; debug = debug->kernel) {
		if (names_find(&debug->functions.names, name) != NO_INDEX)
			return true;
	}
	return str_starts_with(name, "S_IS") || str_starts_with(name, "pr_") ||
	       strstr(name, "BUG_ON") || strstr(name, "WARN_ON");
}

/* For a name that is a whole argument. */
static enum use use_as_argument(const struct chart *chart, const char *text, const char *at)
{
	for (int depth = 0; at > text && (at[-1] != '(' || depth); at--)
		depth += (at[-1] == ')') - (at[-1] == '(');
	const char *end = skip_blanks_back(text, at - (at > text));
	const char *start = end;

	while (start > text && is_word_char(start[-1]))
		start--;
	AUTO_FREE char *callee = xprintf("%.*s", (int)(end - start), start);
	bool is_member = start > text && strchr(".>", start[-1]);

	if (*callee && (is_member || leaves_arguments(chart, callee)))
		return USE_READS;
	return strstr(callee, "for_each") ? USE_ESCAPES : USE_ASSIGNS;
}

static enum use use_at(const struct chart *chart, const char *text, const char *at, size_t length)
{
	const char *before = skip_blanks_back(text, at);
	const char *after = at + length + strspn(at + length, " \t\n");
	char last = before > text ? before[-1] : ';';
	char second_last = before > text + 1 ? before[-2] : ';';

	if (last == '.' || (last == '>' && second_last == '-') || str_starts_with(after, "->"))
		return USE_READS;
	/* In the kernel's style, an `&` of two operands has a blank after it. */
	if (last == '&' && second_last != '&' && before == at)
		return USE_ESCAPES;
	if ((last == second_last && strchr("+-", last)) || is_assignment(after))
		return USE_ASSIGNS;
	return strchr("(,", last) && strchr("),", *after) ? use_as_argument(chart, text, before)
							  : USE_READS;
}

/* False if the source is not at hand. */
static bool read_function(struct chart *chart, struct copy *whole, struct text *text)
{
	uint32_t last = copy_marks(&chart->body, whole)->last_line;

	/* A statement may go on for some lines after its last row. */
	for (uint32_t line = whole->line; line <= last + 8; line++) {
		const char *words = script_text(chart, (struct copy_line){whole, line});

		if (!words && line == whole->line)
			return false;
		text_add(text, words ?: "");
		text_add(text, "\n");
	}
	return true;
}

static void read_assignments(struct chart *chart, struct copy *whole, const char *name,
			     struct assignments *assignments)
{
	AUTO_TEXT struct text text = {0};
	size_t length = strlen(name);
	uint32_t line = whole->line;
	bool is_in_loop_head = false;

	assignments->may_be_anywhere = !read_function(chart, whole, &text);
	for (const char *at = text_string(&text); *at; line += *at++ == '\n') {
		if (at == text.bytes || at[-1] == '\n')
			is_in_loop_head = str_starts_with(at, "for ") ||
					  str_starts_with(at, "while ") ||
					  str_starts_with(at, "} while ");
		if (strncmp(at, name, length) != 0 || is_word_char(at[length]) ||
		    (at > text.bytes && is_word_char(at[-1])))
			continue;
		enum use use = use_at(chart, text.bytes, at, length);

		assignments->may_be_anywhere |=
			use == USE_ESCAPES || (use == USE_ASSIGNS && is_in_loop_head);
		if (use == USE_ASSIGNS)
			vec_push(&chart->body.arena, &assignments->lines, line);
	}
}

const struct assignments *assignments_of(struct chart *chart, struct copy *whole,
					 const struct recipe *recipe)
{
	struct assignments *found = chart->script->assignments;

	for (; found; found = found->next) {
		if (debug_ref_equal(found->variable, recipe->variable))
			return found;
	}
	found = arena_new(&chart->body.arena, struct assignments);
	*found = (struct assignments){recipe->variable, .next = chart->script->assignments};
	if (!recipe->is_constant)
		read_assignments(chart, whole, debug_name(recipe->variable) ?: "?", found);
	return chart->script->assignments = found;
}
