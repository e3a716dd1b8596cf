/* Pairs the events of path/ points into calls, and tells each call when it has ended. */
#pragma once

#include "fs/explain/reading_room.h"

struct calls;

struct calls *calls_create(struct reading_room *room);
/* False if the event is not one of a path/ point. */
bool calls_take(struct calls *calls, const struct trace_event *event);
/* For the event of any other point. True if it is within a call, which will show its values. */
bool calls_observe(struct calls *calls, const struct trace_event *event,
		   const struct target *target, const struct site *site);
/* Events of any task may be missing here. */
void calls_note_loss(struct calls *calls);
/* Tells the calls that have not ended, too. */
void calls_destroy(struct calls *calls);
