/* A point while it is being resolved: each spot that is found becomes a site. */
#pragma once

#include "resolver/browse/parts.h"
#include "resolver/value/site_fields.h"

/* A request that would have more is refused: the largest point of a kernel has about 30,000. */
enum {
	MAX_SITES = 500000
};

struct building {
	struct resolver *resolver;
	const struct request *request;
	struct point *point;
	struct arena *site_arena;	 /* for the point's vector of sites */
	struct argument_record *records; /* for each argument */
	size_t skipped_inlines;
	bool is_past_last_line; /* the line that is asked for, in some copy */
};

struct building building_start(struct resolver *resolver, const struct request *request,
			       struct point *point);
void building_add_spot(struct building *building, struct body *body, const struct spot *spot);
/* For those of one line, or one entry, in one copy. */
void building_add_spots(struct building *building, struct body *body, const spot_vec *spots);
bool too_many_sites(struct error *error);
void add_marker(struct building *building, const struct marker *marker);
void building_remark(struct building *building, struct remark remark);
PRINTF(2, 3) void building_note(struct building *building, const char *format, ...);
/* Whether the request takes sites from this copy. Counts those that an option leaves out. */
bool building_takes_copy(struct building *building, const struct copy *copy);
