/* Turns objects into a site's fields: one for a scalar, more for a register pair or a struct. */
#pragma once

#include "resolver/value/reading.h"

struct naming {
	const char *name; /* made valid when the field is added */
	const char *expression;
	bool is_users;	  /* the user chose the name, so nothing is put after it that need not be */
	bool is_explicit; /* asked for by name, so arrays and larger structs are given too */
};

void add_reading(const struct vantage *vantage, field_vec *fields, struct naming naming,
		 const struct type *type, struct reading reading);
void add_object(const struct vantage *vantage, field_vec *fields, struct naming naming,
		const struct object *object, struct cast cast);
/* A row for each member of a struct, or of the one that a pointer points to. */
void add_member_list(const struct vantage *vantage, field_vec *fields, struct naming naming,
		     const struct object *object);

/* Numbers the names that repeat. A made-up one also stays clear of `variables`. */
void make_names_unique(const struct vantage *vantage, field_vec *fields,
		       const string_vec *variables);

/* Puts a remark on the fields from `first` on that have a fetch. */
void remark_fields(const struct vantage *vantage, field_vec *fields, size_t first,
		   const char *remark, bool is_doubtful);
bool has_fetch_from(const field_vec *fields, size_t first);
