/* Results by the calling convention, and parameters where the DWARF names only their later home. */
#pragma once

#include "resolver/debuginfo/types.h"
#include "resolver/value/location.h"

/* Whether it is an integer or a pointer that comes back in registers, and not in memory. */
bool fits_result_registers(const struct image *image, const struct type *type);
/* False unless the site is the function's entry, and the variable certainly in a register there. */
bool passed_pieces(const struct vantage *vantage, struct debug_ref variable, piece_vec *pieces);
/* Which argument is passed in a register, counted from 1 as in $argN; 0 if none is. */
size_t argument_number(const struct vantage *vantage, uint64_t dwarf_register);
