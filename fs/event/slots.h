/*
 * A return probe in the kernel holds a slot for each call that is in progress, and misses the
 * returns of those that find none free. The kernel calls their number maxactive.
 */
#pragma once

#include "fs/event/answer.h"

/* Fails if a number of slots cannot be asked of this target. */
bool slots_check(const struct target *target, struct error *error);
/* The line of a return point's `why`. `asked` is 0 for the kernel's default. */
const char *slots_warning(const struct target *target, uint32_t asked, struct arena *arena);
