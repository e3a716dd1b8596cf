/*
 * What a trace says of its own probes, before their events:
 *
 *     # build-id HEX [MODULE]
 *     # point PATH-IN-THE-TREE
 *     p:GROUP/EVENT PLACE FIELD...
 */
#pragma once

#include "fs/explain/known_points.h"
#include "resolver/base/memo.h"

/* Of an event, from its lines in kprobe_events. */
struct defined_event {
	VEC(struct printed_address) places;
	size_t field_count;
};

/* Zeroed but for the first two, it is ready. */
struct preamble {
	struct reading_room *room;
	struct known_points *points;
	uint64_t count; /* of the lines taken */
	struct memo events;
	struct arena arena;
};

/* False if the line is none of those. */
bool preamble_take(struct preamble *preamble, const char *line);
/* NULL if it has not been defined. */
const struct defined_event *preamble_find(const struct preamble *preamble, const char *name);
void preamble_release(struct preamble *preamble);
