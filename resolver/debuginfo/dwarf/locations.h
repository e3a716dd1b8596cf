/* Where variables are, as the operations of the same names in reader.h give it. */
#pragma once

#include "resolver/debuginfo/reader.h"

struct location dwarf_location(struct debug_ref variable);
struct location dwarf_frame_base(struct debug_ref function);
operation_vec dwarf_operations(const struct location *location, const struct stay *stay,
			       struct arena *arena);
