#include "fs/explain/event_output.h"

static void add_json_context(struct text *output, const struct trace_event *event)
{
	text_add(output, "{\"kind\":\"event\",\"name\":");
	add_json_string(output, event->name);
	text_add(output, ",\"task\":");
	add_json_string(output, *event->task ? event->task : NULL);
	text_add(output, ",\"pid\":");
	add_json_id(output, event->pid);
	text_add(output, ",\"cpu\":");
	add_json_id(output, event->cpu);
	text_add(output, ",\"nanoseconds\":");
	if (event->has_time)
		add_unsigned(output, event->nanoseconds);
	else
		text_add(output, "null");
	text_add(output, ",");
}

void add_other_event_as_json(struct text *output, const struct trace_event *event)
{
	add_json_context(output, event);
	add_json_position(output, NULL);
	text_add(output, ",\"values\":{},\"text\":");
	add_json_string(output, event->rest);
	text_add(output, "}\n");
}

static void add_as_json(struct reading_room *room, const struct trace_event *event,
			const struct event_source *source, const struct event_source *caller,
			const struct shown_values *values)
{
	struct text *output = &room->output;

	add_json_context(output, event);
	add_json_position(output, source->positions);
	add_json_member(output, "module", source->at.module);
	add_json_member(output, "source", source->text);
	add_json_member(output, "problem", source->problem);
	for (size_t i = 1; i < source->position_count; i++) {
		text_add(output, i == 1 ? ",\"inlined_in\":[{" : ",{");
		add_json_position(output, &source->positions[i]);
		text_add(output, i + 1 == source->position_count ? "}]" : "}");
	}
	if (caller) {
		text_add(output, ",\"returns_to\":{");
		add_json_position(output, caller->positions);
		text_add(output, "}");
	}
	values_add(room, values);
	text_add(output, "}\n");
}

static void add_context(struct text *output, const struct trace_event *event)
{
	if (event->pid >= 0) {
		add_harmless(output, event->task);
		text_add(output, "-");
		add_signed(output, event->pid);
		text_add(output, " ");
	}
	if (event->cpu >= 0) {
		text_add(output, "[");
		add_signed(output, event->cpu);
		text_add(output, "] ");
	}
	add_harmless(output, event->time);
	text_add(output, *event->time ? "  " : "");
}

static void add_whereabouts(struct text *output, const struct event_source *source)
{
	add_position(output, source->positions);
	if (source->position_count > 1) {
		text_add(output, " (inlined in ");
		add_harmless(output, source->positions[source->position_count - 1].function ?: "?");
		text_add(output, ")");
	}
}

void add_probe_event(struct reading_room *room, const struct trace_event *event,
		     const struct event_source *source, const struct event_source *caller,
		     const struct shown_values *values)
{
	struct text *output = &room->output;

	if (room->is_json) {
		add_as_json(room, event, source, caller, values);
		return;
	}
	add_context(output, event);
	if (source->problem) {
		add_harmless(output, event->name);
		text_add(output, ": ");
		add_harmless(output, event->rest);
		text_add(output, "  -- ");
		add_harmless(output, source->problem);
		text_add(output, "\n");
		return;
	}
	add_whereabouts(output, source);
	text_add(output, caller ? " returns" : values->count ? " " : "");
	values_add(room, values);
	if (caller && caller->position_count) {
		text_add(output, "  to ");
		add_whereabouts(output, caller);
	} else if (!caller && source->text) {
		text_add(output, "  | ");
		add_harmless(output, source->text);
	}
	text_add(output, "\n");
}
