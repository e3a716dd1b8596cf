/* A second look at the line that blame.c has named. */
#pragma once

#include "resolver/path/hearing.h"

struct appeal {
	const struct scene *scene; /* of a line that has a better claim; or NULL */
	bool overturns;		   /* the named line has none left */
};

/*
 * If an inlined call had returned the error before the decision, which then only passed it on: the
 * first step after that call. Else NO_INDEX.
 */
uint32_t appeal_to_callee(struct replayer *replayer, const struct decision *decision);
/* `hearing` is that of the function which `line` is in. */
struct appeal appeal_against(const struct hearing *hearing, uint32_t line);
