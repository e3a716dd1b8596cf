/*
 * A location is the compiler's claim, and the code can show it to be false. This fails
 * if the claim is not to be trusted where the probe is.
 */
#pragma once

#include "resolver/value/location.h"

/* `stay` is what `location` has for the vantage, and `pieces` what that was evaluated to. */
bool scrutiny_check(const struct vantage *vantage, const struct location *location,
		    const struct stay *stay, const piece_vec *pieces);
