/*
 * When GCC removes a block that has nothing but marks, it may hand those on to the next block,
 * which other paths reach too.
 */
#pragma once

#include "resolver/site/spot.h"

/* Whether a mark is from the end of a macro, whose start is elsewhere. */
bool spot_is_leftover(struct body *body, const struct spot *spot);
/*
 * Whether a mark is a `fallthrough` within the next case, which the switch also goes to directly.
 */
bool has_fallen_through(struct body *body, const struct spot *spot);
