/* The values of the variables at each line of a replayed call. */
#pragma once

#include "resolver/path/replay.h"

/* Turns the count that each scene's `values` has into those that are known. Drops the
 * lines of conditional instructions, unless those are now known to have run. */
void reckon_values(struct replayer *replayer);
/* As a field's type has it. */
uint64_t field_number(const struct field *field, uint64_t bits);
