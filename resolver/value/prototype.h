/* Arguments where the calling convention alone puts them, at a routine's entry. */
#pragma once

#include "resolver/value/location.h"

/* For a parameter with a LOCATION_PASSED. */
piece_vec prototype_pieces(const struct vantage *vantage, const struct location *location);
/* Whether the routine's code shows that the prototype under its name is another's. */
bool prototype_is_disproved(const struct vantage *vantage);
/* What `$argN` means: that argument, counted from 1, if it and all before it are words. */
bool prototype_word(const struct vantage *vantage, uint64_t number, struct value *value);
