/* From an address to its routine, or to its assembly unit. Each map is built on first use. */
#pragma once

#include "resolver/debuginfo/functions.h"

/* The routine whose code holds an address, or NO_INDEX. */
uint32_t routine_at(struct functions *functions, uint64_t address);
/* The unit whose line table covers a routine, or NULL. */
const struct debug_unit *routine_unit(struct functions *functions, uint32_t routine);
