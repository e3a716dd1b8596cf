/* What a site's verdict, place and flaw mean for whether it is given. */
#pragma once

#include "resolver/resolver.h"
#include "resolver/site/spot.h"

/* For a site that has its verdict and its place. */
void omit_by_target(const struct resolver_options *options, struct site *site, struct arena *arena);
/* Leaves out the site of a spot that has a flaw; or, if the request takes those, warns of it. */
void apply_flaw(const struct spot *spot, bool takes_flaws, struct site *site, struct arena *arena);
