/* Writes out an event that is not a part of a call. */
#pragma once

#include "fs/explain/event_sources.h"
#include "fs/explain/values.h"

/* `caller` is NULL unless it is a return. */
void add_probe_event(struct reading_room *room, const struct trace_event *event,
		     const struct event_source *source, const struct event_source *caller,
		     const struct shown_values *values);
/* A tracepoint's, or another that has no address. As text, its own line is better. */
void add_other_event_as_json(struct text *output, const struct trace_event *event);
