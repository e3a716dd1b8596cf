/* Where in the source an event comes from, worked out once for each name and address. */
#pragma once

#include "fs/explain/preamble.h"

struct event_source {
	const struct target *target; /* or NULL */
	const struct site *site;     /* NULL unless the event is known to have its fields */
	bool has_rival;		     /* it may as well be another site of the same line */
	/* The line, and then the calls that it was inlined through. Empty if there is a problem. */
	const struct position *positions;
	size_t position_count;
	const char *text; /* of that line; or NULL */
	const char *problem;
	struct printed_address at;  /* with the symbol and the module, if the event lacked them */
	size_t field_count;	    /* the most that it is known to have */
	size_t planned_field_count; /* that its point would give it; 0 if its definition is at hand
				     */
};

/* Zeroed but for the first, it is ready. */
struct event_sources {
	const struct preamble *preamble;
	uint64_t epoch;
	struct memo memo;
	struct arena arena;
};

/* Voids all that was given before, if that is out of date or too much. */
void event_sources_tidy(struct event_sources *sources);
struct event_source *event_source_of(struct event_sources *sources,
				     const struct trace_event *event);
/* The call that a return goes back to. */
const struct event_source *event_source_of_caller(struct event_sources *sources,
						  const struct trace_event *event);
void event_sources_release(struct event_sources *sources);
