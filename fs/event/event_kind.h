/* How the kinds of event differ. A new kind is a row in event_kind.c. */
#pragma once

#include "fs/event/answer.h"

struct event_kind {
	enum probe_kind probe;
	bool is_in_program;
	char letter;	/* begins its definition */
	bool has_slots; /* see slots.h */
	/* Of the probes at one address. The others fire in the reverse of how they were enabled. */
	bool fires_last_defined_first;
	/* Follows its place in a bootconfig. NULL if that has no such events. */
	const char *boot_suffix;
	/* How hits are lost, for `why`. May be NULL. */
	const char *(*losses)(const struct answer *answer);
};

const struct event_kind *event_kind_of(const struct answer *answer, enum probe_kind probe);
/* What the query or the mount asks for. 0 for the kernel's default, and if its kind has none. */
uint32_t asked_slots(const struct answer *answer, enum probe_kind probe);
/* A return probe's, if the point has one: what is said of it as a whole goes by that. */
enum probe_kind strictest_kind(const struct answer *answer);
