/* A second look at the line that blame.c has named. */
#pragma once

#include "resolver/path/hearing.h"

struct appeal {
	const struct scene *scene; /* of a line that has a better claim; or NULL */
	bool overturns;		   /* the named line has none left */
};

/* `hearing` is that of the function which `line` is in. */
struct appeal appeal_against(const struct hearing *hearing, uint32_t line);
