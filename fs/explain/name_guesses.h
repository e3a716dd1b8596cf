/* The inverse of fs/event/event_name.h: which requests may have given an event its name. */
#pragma once

#include "fs/event/answer.h"

struct guess {
	struct request request;
	bool is_proven; /* it gives this very name; else the same but for the hash */
};

/*
 * For a name without its ordinal. `symbol`, which may be NULL, is where the event has fired. The
 * request's strings belong to the resolver or the arena.
 */
bool guess_request(const struct target *target, const char *name, const char *symbol,
		   struct guess *guess, struct arena *arena);
