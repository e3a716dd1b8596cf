/* From the name of a path's event to the chart that it was made from. */
#pragma once

#include "fs/explain/reading_room.h"
#include "resolver/base/memo.h"
#include "resolver/path/story.h"

/* One routine, as one path/ point has it. */
struct followed {
	struct reading_room *room;
	const struct target *target;
	struct chart *chart;
	u32_vec asked; /* the functions whose paths these events are */
	bool may_tail_call;
	/* Two points have the same probes if one function is inlined into the other. */
	bool is_repeat;
};

/* What the trace says of a call, beyond its path. */
struct call_facts {
	const struct followed *followed;
	const char *task;
	int32_t pid;
	bool has_time;
	uint64_t start, end; /* in nanoseconds */
};

struct path_event {
	struct followed *followed; /* NULL if the event cannot be read */
	uint32_t waypoint;	   /* NO_INDEX if a field has it */
};

struct charts {
	struct reading_room *room;
	struct memo events, routines;
	VEC(struct followed *) all;
	struct arena arena;
};

/* NULL for an event of another kind. Shows a gap the first time that one cannot be read. */
const struct path_event *charts_find(struct charts *charts, const struct trace_event *event);
void charts_release(struct charts *charts);
