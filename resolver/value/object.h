/* A C object at a site: its type, and which bits of which pieces it is. */
#pragma once

#include "resolver/debuginfo/types.h"
#include "resolver/site/scope.h"
#include "resolver/value/location.h"

enum role {
	ROLE_OTHER,
	ROLE_LOCAL, /* a variable of a function, but no parameter */
	ROLE_RESULT,
};

struct object {
	struct type type;
	const char *name; /* of the last variable or member on the way to it; or NULL */
	enum role role;
	piece_vec pieces;
	uint64_t whole_bits; /* of the outermost object, which the pieces make up */
	uint64_t bit_offset; /* in that */
	uint64_t bit_size;   /* of a bitfield; else 0 */
	bool is_behind_pointer;
	bool is_user; /* in user memory */
};

struct object object_from(struct type type, piece_vec pieces);
struct object object_of_ref(const struct vantage *vantage, struct debug_ref variable);
struct object object_of_variable(const struct vantage *vantage, const struct variable *variable);

struct object object_member(const struct object *record, const struct member *member);
/* What a pointer points to, or an array's first element; then `index` elements on. */
struct object object_element(const struct vantage *vantage, const struct object *object,
			     int64_t index);

/*
 * The piece that holds some bits of an object, with `start` changed to where they are in it.
 * It is PIECE_MISSING if no single piece holds them all.
 */
struct piece object_piece(const struct object *object, uint64_t bit_offset, uint64_t bit_size);
bool object_address(const struct vantage *vantage, const struct object *object,
		    struct value *address);
