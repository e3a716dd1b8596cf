/* A static marker's arguments, which its note gives as SIZE@OPERAND in the assembler's syntax. */
#include "resolver/base/text.h"
#include "resolver/value/special.h"

enum {
	MAX_MARKER_ARGUMENTS = 12
};

static const char REASON_OPERAND[] = "its operand is one that a probe cannot express";

static bool parse_number(const char *text, int64_t *number)
{
	char *end;

	*number = *text == '-' ? strtoll(text, &end, 0) : (int64_t)strtoull(text, &end, 0);
	return end != text && !*end;
}

/* From the assembler's name to the kernel's. NULL unless the text is one register, and no more. */
static const char *kernel_register_name(const struct arch *arch, char *text)
{
	char *name = text + (*text == '%' || *text == '$');

	for (const char *at = name; *at; at++) {
		if (!is_word_char(*at))
			return NULL;
	}
	return !arch->assembler.rename_register ||
			       arch->assembler.rename_register(name, name != text)
		       ? name
		       : NULL;
}

static bool parse_register(const struct arch *arch, char *text, struct value *value)
{
	const char *name = kernel_register_name(arch, text);
	int64_t number;

	if (!name)
		return false;
	const struct register_name *named = arch_register_named(arch, name);

	if (named)
		number = named->dwarf;
	else if (str_equal(name, "sp"))
		number = arch->stack_pointer;

	else if (!parse_number(name + (*name == 'r'), &number) || number < 0 || number > 31)
		return false;
	*value = value_register((uint64_t)number);
	return number != NO_REGISTER && !str_equal(name, "pc");
}

static bool parse_constant(const struct arch *arch, const char *text, int64_t *number)
{
	if (arch->assembler.constant_prefix)
		return *text == arch->assembler.constant_prefix && parse_number(text + 1, number);
	return parse_number(text + (*text == '#'), number);
}

/* SYMBOL, N+SYMBOL or SYMBOL+N. */
static bool parse_static(const struct vantage *vantage, char *text, struct value *value)
{
	char *plus = strchr(text, '+');
	int64_t offset = 0;

	if (plus) {
		*plus++ = '\0';
		if (parse_number(text, &offset))
			text = plus;
		else if (!parse_number(plus, &offset))
			return false;
	}
	const struct symbol *symbol = symbol_named(&vantage->image->symbols, text);

	if (!symbol || !symbol->is_unique)
		return false;
	*value = (struct value){.base = BASE_STATIC,
				.number = symbol->address + (uint64_t)offset,
				.rules = vantage->rules};
	return true;
}

/* OFFSET(BASE), or [BASE, OFFSET]. */
static bool parse_memory(const struct vantage *vantage, char *text, struct value *address)
{
	const struct arch *arch = vantage->image->arch;
	bool is_bracketed = *text == '[';
	char *split = strchr(text, is_bracketed ? ',' : '(');
	int64_t offset = 0;

	text[strlen(text) - 1] = '\0';
	if (split)
		*split++ = '\0';
	else if (!is_bracketed)
		return false;
	char *base = is_bracketed ? text + 1 : split;
	char *displacement = is_bracketed ? split : text;

	if (!is_bracketed && str_equal(base, "%rip"))
		return parse_static(vantage, displacement, address);
	if (displacement && *displacement &&
	    !parse_number(displacement + strspn(displacement, " #"), &offset))
		return false;
	return parse_register(arch, base, address) && value_add(vantage, address, offset);
}

static struct piece parse_operand(const struct vantage *vantage, char *text, uint64_t size)
{
	const struct image *image = vantage->image;
	const struct arch *arch = image->arch;
	/* Of a pair of registers only the first is named, which then holds the high half. */
	bool is_high_half = size > image->word_size && image->big_endian;
	struct piece piece = {.kind = PIECE_VALUE};
	int64_t number;

	if (str_ends_with(text, ")") || str_ends_with(text, "]")) {
		piece.kind =
			parse_memory(vantage, text, &piece.value) ? PIECE_MEMORY : PIECE_MISSING;
	} else if (parse_constant(arch, text, &number)) {
		piece.value = value_constant((uint64_t)number);
	} else if (arch->assembler.bare_word_is_symbol && *text != '%') {
		piece.kind =
			parse_static(vantage, text, &piece.value) ? PIECE_MEMORY : PIECE_MISSING;
	} else if (is_high_half || !parse_register(arch, text, &piece.value)) {
		piece.kind = PIECE_MISSING;
	}
	piece.reason = REASON_OPERAND;
	return piece;
}

/* Blanks part the arguments, but not inside brackets. */
static size_t argument_length(const char *text)
{
	size_t length = 0;

	for (bool is_inside = false; text[length] && (is_inside || text[length] != ' '); length++) {
		if (text[length] == '[' || text[length] == ']')
			is_inside = text[length] == '[';
	}
	return length;
}

marker_argument_vec marker_arguments(const struct vantage *vantage, const struct marker *marker)
{
	marker_argument_vec arguments = {0};
	const char *rest = marker->arguments;

	while (*(rest += strspn(rest, " ")) && arguments.count < MAX_MARKER_ARGUMENTS) {
		size_t length = argument_length(rest);
		char *text = arena_strndup(vantage->scratch, rest, length);
		char *operand = strchr(text, '@');
		struct type type = {.kind = TYPE_UNSIGNED, .size = vantage->image->word_size};

		if (operand) {
			char *end;

			type.size = strtoul(text + (*text == '-'), &end, 10) % 32;
			type.kind = *text == '-' ? TYPE_SIGNED : TYPE_UNSIGNED;
			if (end != operand)
				type.kind = TYPE_FLOAT;
		}
		piece_vec pieces = pieces_of_one(
			vantage, parse_operand(vantage, operand ? operand + 1 : text, type.size));

		vec_push(vantage->scratch, &arguments,
			 {arena_printf(vantage->arena, "arg%zu", arguments.count + 1),
			  object_from(type, pieces)});
		rest += length;
	}
	return arguments;
}
