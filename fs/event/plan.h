/* From sites to probes: which event each one joins, and which of its fields there is room for. */
#pragma once

#include "fs/event/spelling.h"

/* What one way of defining probes can take. */
struct dialect {
	size_t name_limit;
	size_t field_limit;
	/* For an event's name, a place and its fields together. */
	size_t length_limit;
	bool is_for_boot;
};

struct probe {
	const struct site *site;
	const char *event;
	uint32_t event_number; /* from 0, in the order of their first probes */
	const char *place;
	const char *fields; /* " NAME=FETCH:TYPE" for each */
	size_t field_count;
	size_t first_cut; /* in the site's fields: from here on there was no room */
};

typedef VEC(struct probe) probe_vec;

/* A probe for each site that is given, in their order. */
probe_vec plan_probes(const struct answer *answer, const struct dialect *dialect);
/* The probe that a site, which must have a place, would be if it were the only one. */
struct probe lone_probe(const struct answer *answer, const struct site *site,
			const struct dialect *dialect);
/* Adds a line that names the fields for which a format had no room, if there are any. */
void explain_cuts(const struct answer *answer, const probe_vec *probes, const char *format,
		  const char *limit, string_vec *lines);

/* The dialect of kprobe_events and uprobe_events, and a line in it. */
struct dialect tracefs_dialect(const struct answer *answer);
const char *tracefs_line(const struct answer *answer, const struct probe *probe);
