/* At which other lines a variable can be had. */
#pragma once

#include "resolver/value/object.h"

bool variable_is_readable(const struct vantage *from, const struct spot *spot,
			  const struct variable *variable);
/* Lines below the function's first, in order. Empty unless the request wants full detail. */
const u32_vec *lines_with_variable(const struct vantage *vantage, const struct variable *variable);
/* Those where one site has both. */
u32_vec lines_with_both(const struct vantage *vantage, const struct variable *one,
			const struct variable *other);
/* The local that seems to hold the function's result, by its type and its name; or NULL. */
const struct variable *result_variable(const struct vantage *vantage);
/* "3, 5-9": the runs skip lines that have no code. */
const char *spell_lines(const struct vantage *vantage, const u32_vec *lines);
