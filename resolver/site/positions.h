/* Where in the source an instruction is. */
#pragma once

#include "resolver/site/body.h"

/* A line of one copy of a function. */
struct copy_line {
	struct copy *copy; /* a whole; NULL if there is none */
	uint32_t line;	   /* 0 if it is not known */
};

struct copy_line copy_line_at(struct body *body, uint64_t address);
/* The line that its copy was inlined at. */
struct copy_line copy_line_of_call(struct body *body, struct copy_line inner);
struct position copy_line_position(struct body *body, struct copy_line place);
/* That position, and then those of the calls that it was inlined through. */
position_vec copy_line_positions(struct body *body, struct copy_line place, struct arena *arena);

static inline position_vec positions_at(struct body *body, uint64_t address, struct arena *arena)
{
	return copy_line_positions(body, copy_line_at(body, address), arena);
}
