/* Which way each `if` of a story went, going by the statement that came next. */
#pragma once

#include "resolver/path/story.h"

/* `next_line` is the next that ran in its function, or 0. */
struct known_way cue_way(struct chart *chart, struct cue *cue, uint32_t next_line);
void story_mark_ways(struct story *story);
