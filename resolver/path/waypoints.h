/* Chooses the few instructions of a routine whose probes tell each call's whole path. */
#pragma once

#include "resolver/path/chart.h"

/* Whether the target may be given a probe at a site. It may note in the site why not. */
typedef bool site_test(const void *context, struct site *site, struct arena *arena);

/* The entry and the return are always among them, even where they cannot be given. */
void waypoints_choose(struct chart *chart, site_test *is_given, const void *context);
