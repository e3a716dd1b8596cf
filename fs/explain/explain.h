/* --explain: reads a trace line by line, and hands each to the part that knows it. */
#pragma once

#include <stdio.h>

#include "fs/explain/reading_room.h"

/*
 * Explains all that can be read from a descriptor, which is called `name` in messages. The room's
 * output is written to `output` as it comes; if that is NULL, it stays in the room.
 */
bool explain_stream(struct reading_room *room, int descriptor, const char *name, FILE *output,
		    struct error *error);
