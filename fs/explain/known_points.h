/* The points that a trace's events come from: those that it names, and those that names reveal. */
#pragma once

#include "fs/explain/reading_room.h"

typedef VEC(const struct site *) site_list;

/* The sites that fire under one name. All of this lasts as long as the known points do. */
struct event_sites {
	const struct target *target;
	site_list sites;
	/* Else only the places are known to be the event's: it has arguments of the user's own. */
	bool has_their_fields;
	size_t field_count; /* in kprobe_events; 0 if it is not known */
};

struct known_points;

struct known_points *known_points_create(struct reading_room *room);
void known_points_destroy(struct known_points *known);

/* Takes in the point of a file in the tree, such as func/vfs_read/kprobe,count. */
bool known_points_add_path(struct known_points *known, const char *path, struct error *error);
/* NULL if its name tells nothing. */
const struct event_sites *known_points_find(struct known_points *known,
					    const struct trace_event *event);
