/* What units, functions and blocks hold, as the operations in reader.h give it. */
#pragma once

#include "resolver/debuginfo/reader.h"

void dwarf_globals(const struct debug_unit *common, global_visitor *visit, void *context);
void dwarf_scope(struct scope *scope, struct arena *arena);
call_site_vec dwarf_calls(struct debug_ref function, struct arena *arena);
