/* Where each variable of a copy is, over all of its code. */
#pragma once

#include "resolver/site/body.h"

struct whereabouts {
	VEC(stay_vec) variables; /* those that have a location list */
};

const struct whereabouts *copy_whereabouts(struct body *body, struct copy *copy);
/* NULL if the variable is nowhere then. */
const struct stay *stays_find(const stay_vec *stays, struct moment moment);
/* Whether some variable takes a new place or value after one moment, up to another. */
bool whereabouts_change(const struct whereabouts *whereabouts, struct moment after,
			struct moment until);
