#pragma once

#include "resolver/path/chart.h"
#include "resolver/resolver.h"

/* The chart that a path's sites were taken from. NULL if the image has no such routine. */
struct chart *resolver_chart(struct resolver *resolver, uint32_t routine);
/* The same without waypoints, which is quicker. */
struct chart *resolver_bare_chart(struct resolver *resolver, uint32_t routine);
/* NO_INDEX if none holds the address. */
uint32_t resolver_routine_at(struct resolver *resolver, uint64_t address);
/* NULL if the image has no such routine. */
const struct symbol *resolver_routine_symbol(const struct resolver *resolver, uint32_t routine);
const char *resolver_routine_function(const struct resolver *resolver, uint32_t routine);
