/*
 * The planner: from the sites of any number of points to probes. It says which event each probe
 * joins, what that is called, and which of its fields there is room for.
 */
#pragma once

#include "fs/event/answer.h"

/* What one way of defining probes has room for. */
struct budget {
	size_t name_limit;
	size_t field_limit;
	size_t length_limit;
	bool is_for_lines; /* the length is that of a whole line; else of name, place and fields */
	bool is_for_boot;
};

/* That of kprobe_events and uprobe_events. */
extern const struct budget tracefs_budget;

struct probe {
	const struct answer *answer;
	const struct site *site;
	const char *event;
	uint32_t event_number; /* from 0, in the order of their first probes */
	const char *place;
	const char *fields; /* " NAME=FETCH:TYPE" for each */
	size_t field_count;
	size_t first_cut; /* in the site's fields: from here on there was no room */
};

typedef VEC(struct probe) probe_vec;

/* A probe for each site that is given, in their order. No two events have the same name. */
probe_vec plan_probes(struct answers answers, const struct budget *budget);
/* The probe that a site, which must have a place, would be if it were the only one. */
struct probe lone_probe(const struct answer *answer, const struct site *site,
			const struct budget *budget);
size_t count_given_sites(struct answers answers, bool at_boot);
/* Its line in kprobe_events or uprobe_events. */
const char *probe_line(const struct probe *probe);
void probe_spell(const struct probe *probe, struct text *text);

/* Adds a line that names the fields for which a format had no room, if there are any. */
void explain_cuts(const struct answer *answer, const probe_vec *probes, const char *format,
		  const char *limit, string_vec *lines);
