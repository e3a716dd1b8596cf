#include "fs/explain/values.h"

#include "fs/explain/readable.h"

/* Good until the next call. */
static const char *reading_of(struct reading_room *room, const struct target *target,
			      const struct shown_value *value)
{
	if (!value->field || !field_meaning(value->field)->size || strchr(value->printed, '"'))
		return value->printed;
	const struct target *moved = target->kernel ? room_target(room, NULL) : target;
	const struct showing *showing = room_showing(room, moved);

	text_truncate(&room->scratch, 0);
	readable_add(target, value->field, value->printed, showing->load_offset,
		     showing->load_offset_is_known, &room->scratch);
	return text_string(&room->scratch);
}

static void add_json_name(struct text *output, const char *name, bool is_first)
{
	text_add_bytes(output, ",", !is_first);
	add_json_string(output, name);
	text_add_bytes(output, ":", 1);
}

static void add_json_value(struct text *output, const char *printed)
{
	size_t length = strlen(printed);
	uint64_t number;

	if (length >= 2 && *printed == '"' && printed[length - 1] == '"')
		add_json_bytes(output, printed + 1, length - 2);
	else if (!printed_number(printed, &number))
		add_json_bytes(output, printed, length);
	else if (*printed == '-')
		add_signed(output, (int64_t)number);
	else
		add_unsigned(output, number);
}

static void add_as_json(struct reading_room *room, const struct shown_values *values)
{
	struct text *output = &room->output;

	text_add(output, ",\"values\":{");
	vec_each(value, values) {
		add_json_name(output, value->name, value == values->items);
		add_json_value(output, value->printed);
	}
	text_add(output, "},\"readable\":{");
	vec_each(value, values) {
		add_json_name(output, value->name, value == values->items);
		add_json_string(output, reading_of(room, values->target, value));
	}
	text_add(output, "}");
}

void values_add(struct reading_room *room, const struct shown_values *values)
{
	if (room->is_json) {
		add_as_json(room, values);
		return;
	}
	vec_each(value, values) {
		text_add_bytes(&room->output, " ", 1);
		add_harmless(&room->output, value->name);
		text_add_bytes(&room->output, "=", 1);
		add_harmless(&room->output, reading_of(room, values->target, value));
	}
}
