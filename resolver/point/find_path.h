#pragma once

#include "resolver/path/chart.h"
#include "resolver/resolver.h"

/* The chart that a path's sites were taken from. NULL if the image has no such routine. */
struct chart *resolver_chart(struct resolver *resolver, uint32_t routine);
