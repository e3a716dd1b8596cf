/* What the story of a failed call comes to: where its error arose, and the way from there. */
#pragma once

#include "fs/explain/charts.h"

/* One recorded call on the way of the error. */
struct link {
	const struct story *story;
	/* The code between it and the call before has no probes, so it may have made the error
	 * anew. */
	bool is_presumed;
};

/* From the outside in. */
typedef VEC(struct link) link_vec;

link_vec finding_chain(const struct story *story, struct arena *arena);
/* Whether the chain ends at the line that made the error, rather than at what is not known. */
bool finding_is_origin(const link_vec *chain);
/* Appends the origin, its source and its values, and then the calls that passed it on. */
void finding_print(struct reading_room *room, const link_vec *chain);
