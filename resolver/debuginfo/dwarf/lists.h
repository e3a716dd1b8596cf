/* Address ranges and location lists, of DWARF 2 to 5. */
#pragma once

#include "resolver/debuginfo/dwarf/die.h"

range_vec die_ranges(struct die die, struct arena *arena);
/* Where a function, or an inlined copy of one, is entered. */
bool die_entry(struct die die, struct moment *entry);

stay_vec dwarf_stays(const struct location *location, struct arena *arena);
bool dwarf_stay_at(const struct location *location, struct moment moment, struct stay *stay);
