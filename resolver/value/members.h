/* The members of a struct or a class, with those that it inherits. */
#pragma once

#include "resolver/value/object.h"

/*
 * Its own, then those of its bases. One that is hidden, or that two bases have, is named as in
 * C++: "Base::member".
 */
member_vec record_members(const struct vantage *vantage, const struct type *record);
/* Fails if there is none of that name, or several; `is_absent` tells those apart. */
bool record_member_named(const struct vantage *vantage, const struct type *record, const char *name,
			 struct member *found, bool *is_absent);
/* As object_member(), but missing if it is in a virtual base. */
struct object record_member_object(const struct vantage *vantage, const struct object *record,
				   const struct member *member);
