/* Follows an argument's members, indexes and casts. */
#pragma once

#include "resolver/base/nearest.h"
#include "resolver/value/fields.h"

/*
 * Each fails if the argument makes no sense here. That a sensible one cannot be had is no such
 * mistake: it shows in the object's pieces.
 */
bool steps_follow(const struct vantage *vantage, const struct argument *argument,
		  struct object *object);
/* A variable of the site's unit, or of the whole image. `nearest` has seen the local names. */
bool global_object(const struct vantage *vantage, struct nearest *nearest, struct object *object);
/* For arguments in the kernel's own syntax, which have no C type. */
bool add_raw(const struct vantage *vantage, field_vec *fields, struct naming naming,
	     const struct argument *argument);

/* The field's name if the user gave none: `stem`, then each member and index, joined by '_'. */
const char *steps_field_name(const struct argument *argument, const char *stem,
			     struct arena *arena);
