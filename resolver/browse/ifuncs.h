/*
 * The symbol of an indirect function (ifunc) is not at its code, but at a routine that the loader
 * calls once, to choose one of several implementations for the processor.
 */
#pragma once

#include "resolver/browse/parts.h"

/* NULL if no indirect function has that name. */
const struct symbol *ifunc_named(const struct resolver *resolver, const char *name);

struct implementations {
	u32_vec routines; /* whose addresses the choosing code works out, if they have symbols */
	bool calls_out;	  /* it may get another address from a call */
};

struct implementations ifunc_implementations(struct resolver *resolver, const struct symbol *ifunc,
					     struct arena *arena);
