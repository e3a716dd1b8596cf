/* The events of probes: finds where each is from, and hands it to the calls or writes it out. */
#pragma once

#include "fs/explain/calls.h"
#include "fs/explain/event_sources.h"

struct events {
	struct reading_room *room;
	struct calls *calls;
	struct preamble preamble;
	struct event_sources sources;
};

void events_init(struct events *events, struct reading_room *room);
void events_release(struct events *events);

/* False if it lacks fields: it was cut short, or goes on after a newline in a string. */
bool events_take(struct events *events, struct trace_event *event);
void events_note_loss(struct events *events, const char *reason);
