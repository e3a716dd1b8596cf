/* What units declare at their top level, by name. Functions that have code are in functions.h. */
#pragma once

#include "resolver/base/nearest.h"
#include "resolver/debuginfo/dwarf/die.h"

enum global_kind {
	GLOBAL_VARIABLE,
	GLOBAL_EXTERN, /* a variable that is only declared there */
	GLOBAL_RECORD,
	GLOBAL_TYPEDEF,	 /* or a base type */
	GLOBAL_CODELESS, /* a function that is defined, and has no code of its own */
	GLOBAL_KINDS,
};

struct globals;

/* Walks every unit, on all cores. */
struct globals *globals_build(const struct dwarf *dwarf);
void globals_destroy(struct globals *globals);

/*
 * What a name means in a unit: its own definition, else the only one elsewhere. No entry if there
 * is none, or if there are several that differ; `is_ambiguous` tells those apart.
 */
struct die global_named(const struct globals *globals, enum global_kind kind, const char *name,
			const struct unit *from, bool *is_ambiguous);
void globals_suggest(const struct globals *globals, enum global_kind kind, struct nearest *nearest);
