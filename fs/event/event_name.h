/*
 * The names of events. A kernel silently adds a probe to an event whose name and fields match, so
 * different requests must get different names, and a name must depend on nothing but its request.
 */
#pragma once

#include "fs/event/answer.h"

/* Of the first event of a site's kind. It leaves room within `limit` for event_name()'s suffix. */
const char *event_stem(const struct answer *answer, const struct site *site, size_t limit);
/* True only if event_stem() is the same for both. */
bool have_one_stem(const struct answer *answer, const struct site *one, const struct site *other);
/* Of a stem's first, second or further event, counted from 1. */
const char *event_name(const char *stem, uint32_t ordinal, size_t limit, struct arena *arena);
/* Of what is asked for, however it was spelled. */
uint64_t hash_request(const struct request *request);
const char *event_group(const struct answer *answer);

enum {
	ORDINAL_ROOM = sizeof("__9999") - 1
};
