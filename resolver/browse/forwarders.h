/*
 * Some copies of a function only pass a call on to another: the variants of a C++ constructor or
 * destructor, and Go's wrappers between its two calling conventions. Probed too, they would give
 * one call two events. A thunk, which leads a virtual call to its method, is the other way round:
 * GCC may give it all of the method's code, and those calls would give no event.
 */
#pragma once

#include "resolver/browse/parts.h"

/* For an entry or a return: takes out the first kind of copy, and adds the second. */
void keep_one_copy_for_each_call(struct resolver *resolver, u32_vec *copy_ids, struct arena *arena);
