/* Which way each `if` of a story went, going by the statement that came next. */
#pragma once

#include "resolver/path/story.h"

void story_mark_ways(struct story *story);
