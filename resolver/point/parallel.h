/* Spreads the work of a point with many copies over all cores. */
#pragma once

#include "resolver/browse/selection.h"
#include "resolver/point/building.h"

/* As visit_copies(), for a visitor whose context is a `struct building`, and with its result. It
 * sorts the ids. */
void build_in_parallel(struct building *building, u32_vec *copy_ids, copy_visitor *visit);
