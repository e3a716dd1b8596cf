/* The names that tell a function or a type of C++ or Rust from others of its short name. */
#pragma once

#include "resolver/debuginfo/reader.h"

const char *dwarf_linkage_name(struct debug_ref ref);
const char *dwarf_qualified_name(struct debug_ref ref, struct arena *arena);
