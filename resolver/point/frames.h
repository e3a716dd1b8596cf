/* The frames that one address of a backtrace stands for. */
#pragma once

#include "resolver/resolver.h"

/*
 * An address within the instruction that a stack's entry means: the call before it, or else the
 * one that was interrupted there. `symbol` is the one that it was printed from.
 */
uint64_t frame_address_of_return(struct resolver *resolver, const struct symbol *symbol,
				 uint64_t address);

/*
 * Fills a zeroed point with a site for the instruction that holds an address, and then one for
 * each call that it was inlined through. Each has its own position first, with line 0 if that is
 * not known. `with_variables` adds those in scope, as they are before the instruction runs.
 */
bool resolver_frames(struct resolver *resolver, uint64_t address, bool with_variables,
		     struct point *point, struct error *error);
