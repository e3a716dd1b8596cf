/*
 * Of functions with identical code, a compiler or a linker may keep one. The others become further
 * names of it, or wrappers that only go on to it. Then a probe in it fires for them all.
 */
#pragma once

#include "resolver/browse/parts.h"
#include "resolver/site/body.h"

/* The other functions whose calls run this routine's code, sorted, in the body's arena. */
const string_vec *routine_folded_functions(struct resolver *resolver, struct body *body);
