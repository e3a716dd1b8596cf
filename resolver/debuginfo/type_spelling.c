/* Spells a type from the inside out, as C declarators are built. */
#include "resolver/debuginfo/types.h"

#include <inttypes.h>

#include "resolver/base/text.h"

/* How many links one spelling may visit: this ends cycles. */
enum {
	MAX_STEPS = 256
};

struct speller {
	struct arena *arena;
	size_t steps;
};

static const char *spell(struct speller *speller, struct debug_ref type, const char *qualifiers,
			 const char *declarator);

static const char *qualify(struct speller *speller, const char *qualifiers, const char *word)
{
	if (strstr(qualifiers, word))
		return qualifiers;
	return arena_printf(speller->arena, "%s%s ", qualifiers, word);
}

static const char *pointer_declarator(struct speller *speller, const char *qualifiers,
				      const char *declarator)
{
	char *spelled = arena_printf(speller->arena, "*%s%s", qualifiers, declarator);

	if (str_ends_with(spelled, " "))
		spelled[strlen(spelled) - 1] = '\0';
	return spelled;
}

/* Brackets bind tighter than a star. */
static void start_suffix(struct text *text, const char *declarator)
{
	text_printf(text, *declarator == '*' ? "(%s)" : "%s", declarator);
}

static const char *array_declarator(struct speller *speller, uint64_t length,
				    const char *declarator)
{
	AUTO_TEXT struct text text = {0};

	start_suffix(&text, declarator);
	if (length)
		text_printf(&text, "[%" PRIu64 "]", length);
	else
		text_add(&text, "[]");
	return arena_strdup(speller->arena, text_string(&text));
}

static const char *function_declarator(struct speller *speller, struct debug_ref function,
				       bool is_variadic, const char *declarator)
{
	type_part_vec parameters = function.unit->reader->type_parts(function, speller->arena);
	AUTO_TEXT struct text text = {0};
	const char *separator = "";

	start_suffix(&text, declarator);
	text_add(&text, "(");
	vec_each(parameter, &parameters) {
		text_printf(&text, "%s%s", separator, spell(speller, parameter->type, "", ""));
		separator = ", ";
	}
	if (is_variadic)
		text_printf(&text, "%s...", separator);
	text_add(&text, parameters.count || is_variadic ? ")" : "void)");
	return arena_strdup(speller->arena, text_string(&text));
}

static const char *const keywords[] = {
	[TAG_STRUCT] = "struct ", [TAG_UNION] = "union ",      [TAG_ENUM] = "enum ",
	[TAG_CONST] = "const",	  [TAG_VOLATILE] = "volatile", [TAG_RESTRICT] = "restrict",
	[TAG_ATOMIC] = "_Atomic",
};

/* GCC's word order is valid C, but nobody writes it. */
static const char *usual_name(const char *name)
{
	static const char *const names[][2] = {
		{"long int", "long"},
		{"long unsigned int", "unsigned long"},
		{"long long int", "long long"},
		{"long long unsigned int", "unsigned long long"},
		{"short int", "short"},
		{"short unsigned int", "unsigned short"},
		{"__int128 unsigned", "unsigned __int128"},
	};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (str_equal(name, names[i][0]))
			return names[i][1];
	}
	return name;
}

static const char *spell(struct speller *speller, struct debug_ref type, const char *qualifiers,
			 const char *declarator)
{
	struct type_link link = debug_type_link(type);

	if (speller->steps++ >= MAX_STEPS)
		return "?";
	if (link.tag > TAG_TYPEDEF)
		return spell(speller, link.target, qualify(speller, qualifiers, keywords[link.tag]),
			     declarator);
	if (link.tag == TAG_POINTER)
		return spell(speller, link.target, "",
			     pointer_declarator(speller, qualifiers, declarator));
	if (link.tag == TAG_ARRAY)
		return spell(speller, link.target, qualifiers,
			     array_declarator(speller, link.length, declarator));
	if (link.tag == TAG_FUNCTION)
		return spell(speller, link.target, "",
			     function_declarator(speller, type, link.is_variadic, declarator));
	const char *name = link.tag == TAG_UNREADABLE ? "void" : debug_name(type);

	return arena_printf(speller->arena, "%s%s%s%s%s", qualifiers, keywords[link.tag] ?: "",
			    name ? usual_name(name) : "{...}",
			    *declarator && *declarator != '[' ? " " : "", declarator);
}

const char *type_spelling(const struct type *type, struct arena *arena)
{
	struct speller speller = {.arena = arena};

	if (type->kind == TYPE_UNKNOWN && debug_type_link(type->declared).tag == TAG_UNREADABLE)
		return NULL;
	return type->is_cast ? spell(&speller, type->target, "", "*")
			     : spell(&speller, type->declared, "", "");
}
