/*
 * A return probe in the kernel holds a slot for each call that is in progress, and misses the
 * returns of those that find none free. The kernel calls their number maxactive.
 */
#pragma once

#include "fs/format/format.h"

/* Why a number of slots cannot be asked of this target; NULL if it can. */
const char *why_no_maxactive(const struct target *target);
/* What the query or the mount asks for. 0 for the kernel's default, and for all but returns. */
uint32_t asked_slots(const struct answer *answer);
/* The line of a return point's `why`. */
const char *missed_returns_warning(const struct answer *answer);
