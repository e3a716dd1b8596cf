#include "fs/explain/events.h"

#include "fs/explain/event_output.h"

void events_init(struct events *events, struct reading_room *room)
{
	*events = (struct events){
		.room = room,
		.calls = calls_create(room),
		.preamble = {.room = room, .points = known_points_create(room)},
		.sources = {.preamble = &events->preamble},
	};
}

void events_release(struct events *events)
{
	calls_destroy(events->calls);
	event_sources_release(&events->sources);
	preamble_release(&events->preamble);
	known_points_destroy(events->preamble.points);
}

void events_note_loss(struct events *events, const char *reason)
{
	calls_note_loss(events->calls);
	room_add_gap(events->room, -1, reason);
}

static const struct field *next_fetched(const struct site *site, const struct field *field)
{
	const struct field *end = site->fields.items + site->fields.count;

	while (field != end && !field->fetch)
		field++;
	return field != end ? field : NULL;
}

/* What follows a string, and is not the field that is due, is a part of that string. */
static void rejoin_string(struct trace_event *event, size_t string, const struct field *due)
{
	size_t next = string + 1;

	while (next < event->field_count &&
	       !(due && str_equal(event->fields[next].name, due->name)))
		next++;
	if (next > string + 1 && str_ends_with(event->fields[next - 1].text, "\""))
		trace_event_join_fields(event, string, next - 1);
}

/* False if the event has others than the site's fields: someone else has defined it. */
static bool match_fields(const struct site *site, struct trace_event *event,
			 struct shown_values *values)
{
	const struct field *field = next_fetched(site, site->fields.items);

	for (size_t i = 0; i < event->field_count; i++) {
		if (!field || !str_equal(field->name, event->fields[i].name))
			return false;
		values->items[i].field = field;
		field = next_fetched(site, field + 1);
		if (*event->fields[i].text == '"')
			rejoin_string(event, i, field);
	}
	return true;
}

static void write_out(struct events *events, const struct trace_event *event,
		      const struct event_source *source, bool has_meanings,
		      struct shown_values *values)
{
	values->target = source->target;
	values->count = event->field_count;
	for (size_t i = 0; i < event->field_count; i++)
		values->items[i] =
			(struct shown_value){event->fields[i].name, event->fields[i].text,
					     has_meanings ? values->items[i].field : NULL};
	add_probe_event(events->room, event, source,
			event->is_return ? event_source_of_caller(&events->sources, event) : NULL,
			values);
}

/*
 * An event with only the first of its site's fields was cut, or was defined with less room, as at
 * boot. Its last value can be trusted only if a cut would show.
 */
static bool may_end_in_cut_value(const struct event_source *source, const struct trace_event *event)
{
	if (!event->field_count || event->field_count >= source->planned_field_count)
		return false;
	const char *last = event->fields[event->field_count - 1].text;

	return !str_starts_with(last, "0x") ||
	       strlen(last) != strlen("0x") + 2 * (size_t)source->target->image->word_size;
}

bool events_take(struct events *events, struct trace_event *event)
{
	struct shown_values values;

	event_sources_tidy(&events->sources);
	struct event_source *source = event_source_of(&events->sources, event);
	bool is_of_site = source->site && match_fields(source->site, event, &values);

	if (event->field_count < source->field_count)
		return false;
	if (is_of_site && may_end_in_cut_value(source, event)) {
		if (strchr(event->rest, '"'))
			return false;
		event->field_count--;
		write_out(events, event, source, true, &values);
		events_note_loss(events, "the event above lacks values, and may be cut short; if "
					 "it is not, put its definition before it");
		return true;
	}
	/* A string may pose as more fields than there are. */
	if (is_of_site || !strchr(event->rest, '"'))
		source->field_count = event->field_count;
	event->at = source->at;
	if (calls_take(events->calls, event))
		return true;
	bool is_in_call = is_of_site && !source->has_rival &&
			  calls_observe(events->calls, event, source->target, source->site);

	if (!is_in_call || events->room->is_json)
		write_out(events, event, source, is_of_site, &values);
	return true;
}
