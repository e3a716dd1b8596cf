/* What is doubtful about a site, in words. */
#pragma once

#include "resolver/browse/parts.h"
#include "resolver/site/spot.h"

void add_warnings(struct resolver *resolver, struct body *body, const struct spot *spot,
		  struct site *site, struct arena *arena);
