/*
 * Optimised code that was built with -fno-var-tracking, as CONFIG_DEBUG_INFO_REDUCED does. The
 * DWARF then names one home for each variable, and not when it is there, so that is never used.
 */
#pragma once

#include "resolver/value/location.h"

/* Where the calling convention has a parameter at the entry; else the reason. */
piece_vec untracked_pieces(const struct vantage *vantage, struct die variable);
