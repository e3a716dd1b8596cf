/* Evaluates a location, whole and symbolically, into the pieces that hold an object. */
#pragma once

#include "resolver/value/value.h"

enum piece_kind {
	PIECE_MISSING, /* reason */
	PIECE_MEMORY,  /* value is its address */
	PIECE_VALUE,   /* value holds it, in its low bits */
	PIECE_BYTES,   /* bytes, as they would be in memory */
	PIECE_POINTER, /* a pointer that was optimised out; it would point into `target` */
};

#define WHOLE_OBJECT UINT64_MAX

struct piece {
	enum piece_kind kind;
	uint64_t start; /* bits into the object, in memory order */
	uint64_t size;	/* in bits, or WHOLE_OBJECT */
	struct value value;
	struct bytes bytes;
	struct debug_ref target;
	int64_t target_offset;
	const char *reason;
};
typedef VEC(struct piece) piece_vec;

piece_vec pieces_of_one(const struct vantage *vantage, struct piece piece);
piece_vec pieces_missing(const struct vantage *vantage, const char *reason);
/* The same, for the reason of the vantage's last failure. */
piece_vec pieces_failed(const struct vantage *vantage);
/* `operations` are those of the stay that a variable's `location` has for the vantage. */
piece_vec location_evaluate(const struct vantage *vantage, const struct location *location,
			    const operation_vec *operations);
