/* From a spot to the instruction that is probed for it, and the kernel's verdict on that. */
#pragma once

#include "resolver/site/spot.h"

/*
 * Sets the site's address, place and verdict. Returns true if it was moved past instructions
 * that may have changed where variables are.
 */
bool place_spot(struct body *body, const struct spot *spot, struct site *site, struct arena *arena);
/* The same for an address that is not to be moved. */
void place_address(const struct resolver *resolver, enum probe_kind kind, struct site *site,
		   struct arena *arena);
