/* The variables that C's rules make visible at a spot. */
#pragma once

#include "resolver/site/spot.h"

/* At one spot. Later ones are left out. */
enum {
	MAX_VARIABLES = 1024
};

struct variable {
	const char *name;
	struct debug_ref ref;
	struct debug_ref origin; /* the same in all copies of its function */
	bool is_parameter;
	bool is_new;   /* declared on the spot's own line */
	bool is_ahead; /* a static of the function, at its entry: given only by name */
	/* It has a namesake in a block that the spot may or may not be in. */
	bool is_ambiguous;
};
typedef VEC(struct variable) variable_vec;

/* Parameters first, in their declared order. At an entry there are only those, and statics. */
variable_vec spot_variables(struct body *body, const struct spot *spot, struct arena *arena);
const struct variable *variable_named(const variable_vec *variables, const char *name);
