/* Values that no variable names: a function's result, its caller, and a marker's arguments. */
#pragma once

#include "resolver/image/markers.h"
#include "resolver/value/fields.h"

/* False for a function that returns nothing. */
bool result_object(const struct vantage *vantage, struct object *result);
/* `ret`, and `err` beside a pointer. */
void add_result(const struct vantage *vantage, field_vec *fields, const struct object *result);
/* What a parameter was at the entry, as a return probe can see it. */
struct object parameter_at_return(const struct vantage *vantage, const struct variable *parameter);

void add_caller(const struct vantage *vantage, field_vec *fields, struct naming naming,
		struct cast cast);

struct marker_argument {
	const char *name;
	struct object object;
};
typedef VEC(struct marker_argument) marker_argument_vec;

marker_argument_vec marker_arguments(const struct vantage *vantage, const struct marker *marker);
