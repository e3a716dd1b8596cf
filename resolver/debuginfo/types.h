/* C types: what they are beneath their typedefs, their members, and how C spells them. */
#pragma once

#include "resolver/debuginfo/dwarf/die.h"

enum type_kind {
	TYPE_UNKNOWN,
	TYPE_VOID,
	TYPE_SIGNED,
	TYPE_UNSIGNED,
	TYPE_POINTER,
	TYPE_FLOAT,
	TYPE_RECORD, /* a struct or a union */
	TYPE_ARRAY,
	TYPE_FUNCTION,
};

struct type {
	enum type_kind kind;
	struct die declared; /* with its typedefs and qualifiers */
	struct die plain;    /* without */
	uint64_t size;	     /* in bytes; 0 if it is not known */
	uint64_t length;     /* of an array; 0 if it is not known */
	uint32_t dimension;  /* how many of an array's dimensions are indexed already */
	bool is_incomplete;
	bool is_cast; /* a pointer that the DWARF does not have: `declared` is what it points to */
};

struct member {
	const char *name;
	struct type type;
	uint64_t bit_offset; /* in memory order, as DW_AT_data_bit_offset counts */
	uint64_t bit_size;   /* of a bitfield; else 0 */
};
typedef VEC(struct member) member_vec;

struct type type_from(struct die type);
/* Of a variable, a member or a function's result. */
struct type type_of(struct die typed);
struct type type_pointer_to(struct die target);
/* What a pointer points to, or an array's element. */
struct type type_target(const struct type *type);
/* With those of anonymous structs and unions in their place. */
member_vec type_members(const struct type *type, struct arena *arena);
const char *type_spelling(const struct type *type, struct arena *arena);

/* The number of elements that a DW_TAG_subrange_type has, or 0. */
uint64_t subrange_length(struct die subrange);

static inline bool type_is_scalar(const struct type *type)
{
	return type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED ||
	       type->kind == TYPE_POINTER;
}
