/* Types, as the operations of the same names in reader.h give them. */
#pragma once

#include "resolver/debuginfo/reader.h"

struct debug_ref dwarf_type_of(struct debug_ref typed);
struct type_link dwarf_type_link(struct debug_ref type);
type_part_vec dwarf_type_parts(struct debug_ref type, struct arena *arena);
enumerator_vec dwarf_enumerators(struct debug_ref type, struct arena *arena);
