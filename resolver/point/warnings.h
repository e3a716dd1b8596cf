/* What is doubtful about a site, in words. */
#pragma once

#include "resolver/point.h"
#include "resolver/site/spot.h"

void add_warnings(struct body *body, const struct spot *spot, struct site *site,
		  struct arena *arena);
/* Leaves out the site of a spot that has a flaw; or, if the request takes those, warns of it. */
void apply_flaw(const struct spot *spot, bool takes_flaws, struct site *site, struct arena *arena);
