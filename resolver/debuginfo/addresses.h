/* From an address to its host, or to its assembly unit. Each map is built on first use. */
#pragma once

#include "resolver/debuginfo/functions.h"

/* The host whose code holds an address, or NO_INDEX. */
uint32_t host_at(struct functions *functions, uint64_t address);
/* The unit whose line table covers a host, or NULL. */
const struct debug_unit *host_unit(struct functions *functions, uint32_t host);
