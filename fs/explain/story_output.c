#include "fs/explain/story_output.h"

#include <inttypes.h>

#include "fs/explain/errnos.h"
#include "fs/explain/readable.h"

bool story_is_wanted(const struct story *story)
{
	vec_each(episode, &story->episodes) {
		vec_each(function, &story->facts->followed->asked) {
			if (episode->copy->function == *function)
				return true;
		}
	}
	return story->has_gap;
}

bool story_is_part(const struct story *story, const struct episode *outer)
{
	const struct copy *routine = story->episodes.items[0].copy;

	return routine->is_part && str_equal(story->episodes.items[0].function, outer->function);
}

static void add_number(struct text *text, const struct story_value *value)
{
	char digits[sizeof("0x") + 16];
	char *at = digits + sizeof(digits);
	uint64_t left = value->number;

	if (value->field->cast.kind == CAST_SIGNED) {
		add_signed(text, (int64_t)left);
	} else if (value->field->cast.kind == CAST_UNSIGNED) {
		add_unsigned(text, left);
	} else {
		do
			*--at = "0123456789abcdef"[left & 15];
		while (left >>= 4);
		*--at = 'x';
		*--at = '0';
		text_add_bytes(text, at, (size_t)(digits + sizeof(digits) - at));
	}
}

/* Most values are counts and pointers, of which there is nothing more to say. */
static bool is_plain(const struct story_value *value)
{
	const struct field_meaning *meaning = field_meaning(value->field);
	int64_t number = sign_extend(value->number, value->field->cast.bits ?: 64);

	if (meaning->kind == MEANING_POINTER)
		return number > 0 || number < -MAX_ERRNO;
	return (meaning->kind == MEANING_NONE && meaning->order == ORDER_NATIVE) ||
	       (meaning->kind == MEANING_STATUS && number >= 0);
}

void add_story_value(struct reading_room *room, const struct target *target,
		     const struct story_value *value)
{
	if (value->printed ? *value->printed == '"' : is_plain(value)) {
		if (value->printed)
			add_harmless(&room->output, value->printed);
		else
			add_number(&room->output, value);
		return;
	}
	const struct showing *showing =
		room_showing(room, target->kernel ? room_target(room, NULL) : target);
	AUTO_TEXT struct text printed = {0};

	if (!value->printed)
		add_number(&printed, value);
	readable_add(target, value->field, value->printed ?: printed.bytes, showing->load_offset,
		     showing->load_offset_is_known, &room->output);
}

void add_error(struct text *text, const struct target *target, uint32_t error)
{
	const char *name = errno_name(target->image->arch, error);

	text_add(text, "-");
	if (name)
		text_add(text, name);
	else
		add_unsigned(text, error);
}

const char *origin_remark(const struct origin *origin, struct arena *arena)
{
	switch (origin->kind) {
	case ORIGIN_UNKNOWN:
		return origin->reason;
	case ORIGIN_ARGUMENT:
		return "it was passed in as an argument";
	case ORIGIN_CALLEE:
		if (!origin->callee)
			return "it came from a function that is called through a pointer";
		return arena_printf(arena, "it came from %s, whose path was not recorded",
				    origin->callee);
	default:
		return origin->places.count > 1 ? "the recorded path fits each of these lines"
						: NULL;
	}
}

void story_print(struct story_printer *printer, const struct story *story)
{
	if (printer->room->is_json)
		story_print_json(printer, story);
	else
		story_print_text(printer->room, story, 0);
}

void story_printer_release(struct story_printer *printer)
{
	text_release(&printer->lines);
	free(printer->line_starts.items);
}

void add_origin_offset(struct text *text, const struct story *story,
		       const struct origin_place *place)
{
	const struct symbol *symbol = symbol_at(&story->chart->body.image->symbols, place->address);

	if (symbol) {
		add_harmless(text, symbol->name);
		text_add(text, "+");
	}
	text_printf(text, "%#" PRIx64, place->address - (symbol ? symbol->address : 0));
}

const char *story_remark(const struct story *story, struct arena *arena)
{
	const struct origin *origin = &story->origin;
	const char *remark = origin_remark(origin, arena);
	AUTO_TEXT struct text text = {0};

	if (!origin->places.count || origin->places.items->place.line ||
	    origin->kind == ORIGIN_INNER)
		return remark;
	text_add(&text, origin->kind == ORIGIN_TEST ? "it was decided at " : "at ");
	vec_each(place, &origin->places) {
		text_add(&text, place == origin->places.items ? "" : " or ");
		add_origin_offset(&text, story, place);
	}
	if (remark && origin->places.count == 1)
		text_printf(&text, ", %s", remark);
	return arena_strdup(arena, text_string(&text));
}
