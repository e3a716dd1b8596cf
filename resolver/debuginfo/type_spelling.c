/* Spells a type from the inside out, as C declarators are built. */
#include "resolver/debuginfo/types.h"

#include <inttypes.h>

#include "resolver/base/text.h"

/* How many DIEs one spelling may visit: this ends cycles. */
enum {
	MAX_STEPS = 256
};

struct speller {
	struct arena *arena;
	size_t steps;
};

static const char *spell(struct speller *speller, struct die type, const char *qualifiers,
			 const char *declarator, uint32_t first_dimension);

static const char *spell_target(struct speller *speller, struct die typed, const char *qualifiers,
				const char *declarator)
{
	return spell(speller, die_type(typed), qualifiers, declarator, 0);
}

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

	if (ends_with(spelled, " "))
		spelled[strlen(spelled) - 1] = '\0';
	return spelled;
}

/* Brackets bind tighter than a star. */
static void start_suffix(struct text *text, const char *declarator)
{
	text_printf(text, *declarator == '*' ? "(%s)" : "%s", declarator);
}

static const char *array_declarator(struct speller *speller, struct die array,
				    const char *declarator, uint32_t first_dimension)
{
	AUTO_TEXT struct text text = {0};
	uint32_t dimension = 0;

	start_suffix(&text, declarator);
	die_each_child(subrange, array) {
		if (dimension++ < first_dimension)
			continue;
		if (subrange_length(subrange))
			text_printf(&text, "[%" PRIu64 "]", subrange_length(subrange));
		else
			text_add(&text, "[]");
	}
	return arena_strdup(speller->arena, text_string(&text));
}

static const char *function_declarator(struct speller *speller, struct die function,
				       const char *declarator)
{
	AUTO_TEXT struct text text = {0};
	const char *separator = "";

	start_suffix(&text, declarator);
	text_add(&text, "(");
	die_each_child(parameter, function) {
		bool is_named = die_tag(parameter) == DW_TAG_formal_parameter;

		text_printf(&text, "%s%s", separator,
			    is_named ? spell_target(speller, parameter, "", "") : "...");
		separator = ", ";
	}
	text_add(&text, *separator ? ")" : "void)");
	return arena_strdup(speller->arena, text_string(&text));
}

static const char *keyword(uint16_t tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
}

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
		if (equal(name, names[i][0]))
			return names[i][1];
	}
	return name;
}

static const char *spell(struct speller *speller, struct die type, const char *qualifiers,
			 const char *declarator, uint32_t first_dimension)
{
	if (speller->steps++ >= MAX_STEPS)
		return "?";
	switch (die_tag(type)) {
	case DW_TAG_const_type:
		return spell_target(speller, type, qualify(speller, qualifiers, "const"),
				    declarator);
	case DW_TAG_volatile_type:
		return spell_target(speller, type, qualify(speller, qualifiers, "volatile"),
				    declarator);
	case DW_TAG_restrict_type:
		return spell_target(speller, type, qualify(speller, qualifiers, "restrict"),
				    declarator);
	case DW_TAG_atomic_type:
		return spell_target(speller, type, qualify(speller, qualifiers, "_Atomic"),
				    declarator);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return spell_target(speller, type, "",
				    pointer_declarator(speller, qualifiers, declarator));
	case DW_TAG_array_type:
		return spell_target(speller, type, qualifiers,
				    array_declarator(speller, type, declarator, first_dimension));
	case DW_TAG_subroutine_type:
		return spell_target(speller, type, "",
				    function_declarator(speller, type, declarator));
	default:
		break;
	}
	const char *name = type.abbrev ? die_name(type) : "void";

	return arena_printf(speller->arena, "%s%s%s%s%s", qualifiers, keyword(die_tag(type)),
			    name ? usual_name(name) : "{...}",
			    *declarator && *declarator != '[' ? " " : "", declarator);
}

const char *type_spelling(const struct type *type, struct arena *arena)
{
	struct speller speller = {.arena = arena};

	if (type->kind == TYPE_UNKNOWN && !type->declared.abbrev)
		return NULL;
	return spell(&speller, type->declared, "", type->is_cast ? "*" : "", type->dimension);
}
