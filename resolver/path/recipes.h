/* How the value of each variable at a spot is made from the state of the machine. */
#pragma once

#include "resolver/path/chart.h"

enum recipe_source {
	SOURCE_NONE,	 /* only an event of the line itself can have it, if anything can */
	SOURCE_CONSTANT, /* number */
	SOURCE_CELL,	 /* cell */
	SOURCE_SLOT,	 /* what is at `number` from the address in `cell` */
	SOURCE_FORMULA,
};

struct recipe {
	enum recipe_source source;
	uint8_t cell;
	bool is_parameter;
	bool is_constant; /* by its type */
	bool is_new;	  /* its declaration is this line, so it has no earlier value */
	bool is_whole;	  /* the field is all of the variable */
	uint32_t name_hash;
	int64_t number;
	struct debug_ref variable; /* the same in all copies of its function */
	operation_vec formula;	   /* of registers, their values at the entry, and constants */
	struct field field;	   /* its name, its type and its meaning */
};

typedef VEC(struct recipe) recipe_vec;

recipe_vec recipes_at(struct chart *chart, const struct spot *spot, struct move move,
		      enum detail detail, struct arena *arena);
/* That of a routine's result. False if it has none that a probe can read. */
bool recipe_of_result(struct chart *chart, struct recipe *recipe, struct arena *arena);
/* Finds `source` and what goes with it, for a field of any site. */
struct recipe recipe_of_field(const struct chart *chart, const struct field *field);
