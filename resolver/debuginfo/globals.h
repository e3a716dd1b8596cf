/* What units declare at their top level, by name. Functions that have code are in functions.h. */
#pragma once

#include "resolver/base/nearest.h"
#include "resolver/debuginfo/reader.h"

struct globals;

/* Walks every unit, on all cores. */
struct globals *globals_build(struct debug_store *store);
void globals_destroy(struct globals *globals);

/*
 * What a name means in a unit: its own definition, else the only one elsewhere. No ref if there
 * is none, or if there are several that differ; `is_ambiguous` tells those apart.
 */
struct debug_ref global_named(const struct globals *globals, enum global_kind kind,
			      const char *name, const struct debug_unit *from, bool *is_ambiguous);
void globals_suggest(const struct globals *globals, enum global_kind kind, struct nearest *nearest);
