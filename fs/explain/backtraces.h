/* Oopses, warnings and stacks. A report is held back until it has ended, and then explained whole.
 */
#pragma once

#include "fs/explain/reading_room.h"

struct backtraces;

struct backtraces *backtraces_create(struct reading_room *room);
void backtraces_destroy(struct backtraces *backtraces);

/* For each line that is no event. False if it is left to the caller to pass on. */
bool backtraces_take(struct backtraces *backtraces, const char *line);
/* The next report is this task's. */
void backtraces_expect(struct backtraces *backtraces, int32_t pid);
bool backtraces_are_held(const struct backtraces *backtraces);
/* Writes out what is held. */
void backtraces_flush(struct backtraces *backtraces);
