/* Pairs the events of path/ points into calls, and tells each call when it has ended. */
#pragma once

#include "fs/explain/charts.h"

struct calls;

/* For a call that is in no other. It may adopt the arena, which holds the story. */
typedef void story_listener(void *context, const struct story *story, struct arena *arena);

struct calls *calls_create(struct reading_room *room);
/* In place of writing them to the room's output. */
void calls_listen(struct calls *calls, story_listener *listener, void *context);
/* False if the event is not one of a path/ point. */
bool calls_take(struct calls *calls, const struct trace_event *event);
/* For the event of any other point. True if it is within a call, which will show its values. */
bool calls_observe(struct calls *calls, const struct trace_event *event,
		   const struct target *target, const struct site *site);
/* Events of any task may be missing here. */
void calls_note_loss(struct calls *calls);
/* Tells the calls that have not ended, too. */
void calls_destroy(struct calls *calls);
