/* Finds the units of an image, and makes each ready when it is first needed. */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

/* Reads the unit headers only, for a `dwarf` that has its image and its reader. */
void units_list(struct dwarf *dwarf);
void units_release(struct dwarf *dwarf);

/* Reads a unit's abbreviations and root, once. Every `const struct unit *` has been through it. */
const struct unit *unit_ready(struct unit *unit);
/* The image's own come first, then those that dwz moved out, and then type units not in a .dwo. */
const struct unit *unit_numbered(const struct dwarf *dwarf, uint32_t number);
/* The unit that holds an offset in a file's .debug_info, or NULL. */
const struct unit *unit_holding(const struct dwarf_file *file, uint64_t offset);
/* The type unit that has a signature, or NULL. */
const struct unit *unit_of_type(const struct unit *from, uint64_t signature);
