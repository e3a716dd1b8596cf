/* At which other lines a variable can be had. */
#pragma once

#include "resolver/value/object.h"

/* Lines below the function's first, in order. Empty unless the request wants full detail. */
const u32_vec *lines_with_variable(const struct vantage *vantage, const struct variable *variable);
/* "3, 5-9": the runs skip lines that have no code. */
const char *spell_lines(const struct vantage *vantage, const u32_vec *lines);
