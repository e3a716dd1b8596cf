/*
 * Where an image has no code, as a snapshot has none, no path can be followed. Return probes still
 * show which functions have handed the error to each other. The last of them to return is the
 * outermost, and the trail leads in from there.
 */
#pragma once

#include "fs/why/suspects.h"

/* The event of a return, whose one field is the result. */
#define RETURN_EVENT "why_return"

struct failed_return {
	struct suspect *function;
	const struct suspect *caller; /* NULL if that is not known */
	uint64_t return_address;
};

/* In the order of their events. */
typedef VEC(struct failed_return) trail;

/* Returns the function if the event is of one that has failed with `error`; else NULL. */
struct suspect *trail_take(trail *returns, struct suspects *suspects,
			   const struct trace_event *event, uint32_t error);
/* Of one that is not empty: the function in which the error arose, as far as they tell. */
struct suspect *trail_end(const trail *returns);
void trail_print(struct reading_room *room, const trail *returns, uint32_t error);
