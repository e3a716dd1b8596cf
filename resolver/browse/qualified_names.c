#include "resolver/browse/qualified_names.h"

#include <fnmatch.h>

#include "resolver/base/str.h"

enum {
	MAX_NESTING = 8, /* of Rust's <TYPE as TRAIT> */
};

enum fit {
	FIT_NONE,
	FIT_LOOSE,
	FIT_EXACT,
};

bool name_is_qualified(const char *name)
{
	return strstr(name, "::") || strpbrk(name, "(<");
}

/* Without blanks, and without tags such as "[abi:cxx11]", which the source does not have. */
static const char *squeezed(const char *at, const char *end, struct arena *arena)
{
	char *copy = arena_alloc(arena, (size_t)(end - at) + 1, 1);

	for (char *to = copy; at < end; at++) {
		if (str_starts_with(at, "[abi:"))
			at += strcspn(at, "]");
		else if (*at != ' ')
			*to++ = *at;
	}
	return copy;
}

/* Behind the bracket that closes the one at `at`. Within parentheses, '<' may be an operator. */
static const char *group_end(const char *at)
{
	size_t angles = 0;
	size_t others = 0;

	do {
		if (strchr("({[", *at))
			others++;
		else if (strchr(")}]", *at) && others)
			others--;
		else if (*at == '<' && !others)
			angles++;
		else if (*at == '>' && !others && angles && at[-1] != '-')
			angles--;
	} while (*++at && (angles || others));
	return at;
}

static const char *find_outside_groups(const char *at, const char *word)
{
	while (*at && !str_starts_with(at, word))
		at = strchr("<({[", *at) ? group_end(at) : at + 1;
	return at;
}

static const char *stem_end(const char *at)
{
	if (*at && strchr("({[", *at))
		return group_end(at);
	if (!str_starts_with(at, "operator") || is_word_char(at[strlen("operator")])) {
		while (*at && !strchr("<(", *at) && !str_starts_with(at, "::"))
			at += str_starts_with(at, "[abi:") ? strcspn(at, "]") : 1;
		return at;
	}
	at += strlen("operator");
	at += strspn(at, " ");
	if (str_starts_with(at, "()") || str_starts_with(at, "[]"))
		return at + 2;
	size_t signs = strspn(at, "+-*/%^&|~!=<>,");

	/* Else it is `new`, `delete` or a conversion. */
	return at + (signs ?: strcspn(at, "("));
}

static const char *take_group(const char **at, char opening, struct arena *arena)
{
	const char *start = *at + strspn(*at, " ");

	if (*start != opening)
		return "";
	*at = group_end(start);
	return squeezed(start, *at, arena);
}

static void add_parts(struct qualified_name *name, const char *at, size_t depth,
		      struct arena *arena);

/* Rust names a method by <TYPE>, <TYPE as TRAIT> or <impl TRAIT for TYPE>; TYPE has its path. */
static void add_implementer(struct qualified_name *name, char *inside, size_t depth,
			    struct arena *arena)
{
	struct qualified_name trait = {0};

	inside += str_starts_with(inside, "impl ") ? strlen("impl ") : 0;
	size_t at_as = (size_t)(find_outside_groups(inside, " as ") - inside);
	size_t at_for = (size_t)(find_outside_groups(inside, " for ") - inside);
	const char *type = inside;

	if (inside[at_as]) {
		inside[at_as] = '\0';
		add_parts(&trait, inside + at_as + strlen(" as "), depth + 1, arena);
	} else if (inside[at_for]) {
		inside[at_for] = '\0';
		add_parts(&trait, inside, depth + 1, arena);
		type = inside + at_for + strlen(" for ");
	}
	name->parts.count = 0;
	add_parts(name, type, depth + 1, arena);
	if (trait.parts.count)
		vec_last(&name->parts)->trait = vec_last(&trait.parts)->stem;
}

static void add_parts(struct qualified_name *name, const char *at, size_t depth,
		      struct arena *arena)
{
	for (bool is_first = true;; at += strlen("::"), is_first = false) {
		const char *start = at;

		if (*at == '<' && !is_first && !str_starts_with(at, "<impl ")) {
			vec_last(&name->parts)->arguments = take_group(&at, '<', arena);
		} else if (*at == '<' && at[1] && depth < MAX_NESTING) {
			at = group_end(at);
			add_implementer(name,
					arena_strndup(arena, start + 1, (size_t)(at - start) - 2),
					depth, arena);
		} else {
			at = stem_end(at);
			struct name_part part = {.stem = squeezed(start, at, arena), .trait = ""};

			part.arguments = take_group(&at, '<', arena);
			part.parameters = take_group(&at, '(', arena);
			part.qualifiers = squeezed(at, find_outside_groups(at, "::"), arena);
			if (str_equal(part.parameters, "(void)"))
				part.parameters = "()";
			vec_push(arena, &name->parts, part);
		}
		at = find_outside_groups(at, "::");
		if (!*at)
			return;
	}
}

struct qualified_name qualified_name_parse(const char *name, struct arena *arena)
{
	struct qualified_name parsed = {.is_rooted = str_starts_with(name, "::")};

	add_parts(&parsed, name + (parsed.is_rooted ? strlen("::") : 0), 0, arena);
	return parsed;
}

static const char *skip_const(const char *at)
{
	return str_starts_with(at, "const") ? at + strlen("const") : at;
}

/* Loosely, `const` may stand on either side, and a template's default arguments are left out. */
static enum fit list_fit(const char *typed, const char *actual)
{
	if (!*typed || str_equal(typed, actual))
		return FIT_EXACT;
	for (; *typed || *actual; typed++, actual++) {
		typed = skip_const(typed);
		actual = skip_const(actual);
		if (*typed == '>' && *actual == ',')
			actual = find_outside_groups(actual, ">");
		if (*typed != *actual)
			return FIT_NONE;
		if (!*typed)
			break;
	}
	return FIT_LOOSE;
}

static enum fit part_fit(const struct name_part *typed, const struct name_part *actual,
			 bool is_glob)
{
	if ((is_glob ? fnmatch(typed->stem, actual->stem, 0) : strcmp(typed->stem, actual->stem)) ||
	    (*typed->trait && !str_equal(typed->trait, actual->trait)) ||
	    (*typed->qualifiers && !str_equal(typed->qualifiers, actual->qualifiers)))
		return FIT_NONE;
	enum fit fit = MIN(list_fit(typed->arguments, actual->arguments),
			   list_fit(typed->parameters, actual->parameters));

	return *typed->parameters && !str_equal(typed->qualifiers, actual->qualifiers)
		       ? MIN(fit, FIT_LOOSE)
		       : fit;
}

/* The source need not name these. The others are the standard libraries' inline namespaces. */
static bool is_transparent(const struct name_part *part)
{
	return str_equal(part->stem, "(anonymousnamespace)") || str_equal(part->stem, "__cxx11") ||
	       str_equal(part->stem, "__1");
}

unsigned qualified_name_fit(const struct qualified_name *typed, const struct qualified_name *actual,
			    bool is_glob)
{
	size_t left = actual->parts.count;
	enum fit worst = FIT_EXACT;

	for (size_t wanted = typed->parts.count; wanted;) {
		if (!left)
			return 0;
		const struct name_part *part = &actual->parts.items[--left];
		enum fit fit = part_fit(&typed->parts.items[wanted - 1], part, is_glob);

		if (!fit && *part->trait &&
		    str_equal(typed->parts.items[wanted - 1].stem, part->trait))
			return FIT_LOOSE;
		if (!fit && !is_transparent(part))
			return 0;
		worst = fit ? MIN(worst, fit) : worst;
		wanted -= fit != FIT_NONE;
	}
	while (left && is_transparent(&actual->parts.items[left - 1]))
		left--;
	if (left && typed->is_rooted)
		return 0;
	/* A whole name may be the end of another, and then it means itself. A short one means all.
	 */
	if (typed->parts.count == 1 && !*typed->parts.items->parameters)
		left = 0;
	return is_glob ? FIT_LOOSE : worst + (left ? 0 : FIT_EXACT);
}
