/* Where each variable of a copy is, over all of its code. */
#pragma once

#include "resolver/site/body.h"

/* A variable's location list, made ready for many questions. */
struct itinerary {
	stay_vec stays;
	range_index index; /* of them; empty until it is first needed */
};

/* An address at which a stay begins or ends. */
struct change {
	uint64_t address;
	const struct stay *stay;
	struct itinerary *itinerary;
};
typedef VEC(struct change) change_vec;

/* The changes of a copy's variables from one address up to another, in order. */
change_vec changes_between(struct body *body, struct copy *copy, uint64_t first, uint64_t last);
/* Whether some variable takes a new place or value after one moment, up to another. */
bool whereabouts_change(struct body *body, struct copy *copy, struct moment after,
			struct moment until);
/* NULL if the variable is nowhere then. */
const struct stay *itinerary_find(struct body *body, struct itinerary *itinerary,
				  struct moment moment);
/* As location_stay_at(), but as quick in a long list as in a short one. `body` may be NULL. */
bool body_stay_at(struct body *body, const struct location *location, struct moment moment,
		  struct stay *stay);
