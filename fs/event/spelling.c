#include "fs/event/spelling.h"

#include <errno.h>
#include <inttypes.h>

#include "fs/event/padding.h"
#include "fs/parse/query.h"
#include "resolver/base/hash.h"

enum {
	MAX_FETCH_LENGTH = 63, /* of FETCH:TYPE */
	STRING_FIELD_SIZE = 4,
};

static void base_spell(const struct fetch *fetch, struct text *text)
{
	switch (fetch->base) {
	case FETCH_SIGNED:
		text_printf(text, "\\%" PRId64, fetch->number);
		break;
	case FETCH_MASK:
		text_printf(text, "\\%#" PRIx64, (uint64_t)fetch->number);
		break;
	case FETCH_REGISTER:
		text_add(text, "%");
		text_add(text, fetch->name);
		break;
	case FETCH_AT_SYMBOL:
		text_printf(text, "@%s%+" PRId64, fetch->name, fetch->number);
		break;
	case FETCH_AT_ADDRESS:
		text_printf(text, "@0x%" PRIx64, (uint64_t)fetch->number);
		break;
	case FETCH_RESULT:
		text_add(text, "$retval");
		break;
	case FETCH_ARGUMENT:
		text_printf(text, "$arg%" PRId64, fetch->number);
		break;
	case FETCH_STACK:
		text_add(text, "$stack");
		break;
	case FETCH_STACK_SLOT:
		text_printf(text, "$stack%" PRId64, fetch->number);
		break;
	case FETCH_TASK_NAME:
		text_add(text, "$comm");
		break;
	}
}

void fetch_spell(const struct fetch *fetch, struct text *text)
{
	for (size_t i = fetch->depth; i--;) {
		int64_t offset = fetch->loads[i].offset;

		text_printf(text, "%c%s%" PRId64 "(", offset < 0 ? '-' : '+',
			    fetch->loads[i].is_user ? "u" : "", offset < 0 ? -offset : offset);
	}
	base_spell(fetch, text);
	text_repeat(text, ')', fetch->depth);
}

void cast_spell(struct cast cast, struct text *text)
{
	static const char *const names[] = {
		[CAST_UNSIGNED] = "u",	  [CAST_SIGNED] = "s",	      [CAST_HEX] = "x",
		[CAST_STRING] = "string", [CAST_USTRING] = "ustring", [CAST_SYMBOL] = "symbol",
		[CAST_SYMSTR] = "symstr", [CAST_CHAR] = "char",
	};
	static const char *const sizes[] = {[1] = "8", [2] = "16", [4] = "32", [8] = "64"};

	if (cast.kind == CAST_BITFIELD)
		text_printf(text, "b%u@%u/", cast.bit_width, cast.bit_offset);
	else
		text_add(text, names[cast.kind]);
	if (cast.kind <= CAST_HEX || cast.kind == CAST_BITFIELD)
		text_add(text, sizes[cast.bits / 8]);
	if (cast.count)
		text_printf(text, "[%u]", cast.count);
}

void field_spell(const struct field *field, struct text *text)
{
	fetch_spell(field->fetch, text);
	text_add(text, ":");
	cast_spell(field->cast, text);
}

size_t cast_size(struct cast cast, size_t word_size)
{
	size_t size = STRING_FIELD_SIZE;

	if (cast.kind <= CAST_HEX || cast.kind == CAST_BITFIELD)
		size = cast.bits / 8;
	else if (cast.kind == CAST_CHAR || cast.kind == CAST_SYMBOL)
		size = cast.kind == CAST_CHAR ? 1 : word_size;
	return size * MAX(cast.count, 1);
}

const char *place_spelling(const struct place *place, struct arena *arena)
{
	if (place->is_file_offset)
		return arena_printf(arena, "%s:0x%" PRIx64, place->base, place->offset);
	return arena_printf(arena, "%s+%" PRIu64, place->base, place->offset);
}

const char *site_label(const struct site *site, struct arena *arena)
{
	return site->place.base ? place_spelling(&site->place, arena)
				: arena_printf(arena, "0x%" PRIx64, site->address);
}

/* No definition has quoting, so these characters would end a word, a line or a value. */
static bool can_be_spelled(const struct place *place)
{
	for (const char *at = place->base; *at; at++) {
		/* The kernel takes 0xa0 for a space. */
		if ((unsigned char)*at <= ' ' || strchr("#\x7f\xa0", *at))
			return false;
		if (!place->is_file_offset && ((unsigned char)*at > '~' || strchr("\",;%+", *at)))
			return false;
	}
	return strlen(place->base) < MAX_DEFINITION_LENGTH - 4 * MAX_EVENT_NAME;
}

static bool check_place(const struct place *place, struct error *error)
{
	return can_be_spelled(place) ||
	       error_fail(error, ENOENT, "a definition cannot hold the name of its symbol or file");
}

static bool check_fetch(const struct fetch *fetch, struct cast cast, struct error *error)
{
	AUTO_TEXT struct text text = {0};

	/* Most fetches are a register and no more. */
	if (!fetch->depth && fetch->base != FETCH_AT_SYMBOL)
		return true;
	for (size_t i = 0; i < fetch->depth; i++) {
		if (fetch->loads[i].offset < -INT32_MAX || fetch->loads[i].offset > INT32_MAX)
			return error_fail(error, ENOENT, "its offset is too large for a probe");
	}
	field_spell(&(struct field){.fetch = fetch, .cast = cast}, &text);
	return text.length <= MAX_FETCH_LENGTH ||
	       error_fail(error, ENOENT,
			  "its fetch would be longer than the %d characters that the kernel takes",
			  MAX_FETCH_LENGTH);
}

/* A long name keeps its end, which is the member's own. */
static const char *valid_name(const char *wanted, struct arena *arena)
{
	size_t length = strlen(wanted);
	char *name;

	if (length > MAX_FIELD_NAME)
		name = arena_printf(arena, "h%04x_%s", (uint16_t)hash_string(0, wanted),
				    wanted + length - (MAX_FIELD_NAME - 6));
	else if (field_name_is_reserved(wanted))
		name = arena_printf(arena, "%s_", wanted);
	else
		name = arena_strdup(arena, wanted);
	for (char *at = name; *at; at++) {
		if (!is_word_char(*at) || (at == name && is_digit(*at)))
			*at = '_';
	}
	return name;
}

const struct dialect tracefs_dialect = {
	.check_place = check_place,
	.check_fetch = check_fetch,
	.field_name = valid_name,
	.line_prefix = "line/",
	.slash = "%2F",
	.register_list = "the file 'regs'",
};
