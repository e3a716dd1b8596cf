/* What a field's number stands for, going by the type and the name of what it was read from. */
#pragma once

#include "resolver/value/object.h"

enum byte_order byte_order_of(const struct vantage *vantage, const struct type *type);
/* Of a scalar that is read whole. */
struct field_meaning meaning_of_number(const struct vantage *vantage, const struct object *object);
/* Of an object's memory, read as the array that a cast says. */
struct field_meaning meaning_of_array(const struct vantage *vantage, const struct object *object,
				      struct cast cast);
