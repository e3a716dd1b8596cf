/* C types: what they are beneath their typedefs, their members, and how C spells them. */
#pragma once

#include "resolver/debuginfo/reader.h"

/* Of typedefs, qualifiers and dimensions around one type. It ends cycles. */
enum {
	MAX_TYPE_DEPTH = 32
};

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
	struct debug_ref declared; /* with its typedefs and qualifiers */
	struct debug_ref plain;	   /* without */
	struct debug_ref target;   /* what it points to or holds */
	uint64_t size;		   /* in bytes; 0 if it is not known */
	uint64_t length;	   /* of an array; 0 if it is not known */
	bool is_incomplete;
	bool is_too_deep; /* and so TYPE_UNKNOWN */
	bool is_cast;	  /* a pointer that the user made: it has only a `target` */
};

struct member {
	const char *name;
	struct type type;
	uint64_t bit_offset; /* in memory order */
	uint64_t bit_size;   /* of a bitfield; else 0 */
	const char
		*virtual_base; /* that it is or lies in, so that its offset is unknown; or NULL */
};

typedef VEC(struct member) member_vec;

struct type type_from(struct debug_ref type);
/* Of a variable, or of a function's result. */
struct type type_of(struct debug_ref typed);
struct type type_pointer_to(struct debug_ref target);
/* With those of anonymous structs and unions in their place. */
member_vec type_members(const struct type *type, struct arena *arena);
/* A class's direct bases, as members without names. */
member_vec type_bases(const struct type *type, struct arena *arena);
/* Empty unless it is an enum. */
enumerator_vec type_enumerators(const struct type *type, struct arena *arena);
/* The names of the typedefs that it is declared through, from the outside in. */
string_vec type_aliases(const struct type *type, struct arena *arena);
/* NULL if the type cannot be read. */
const char *type_spelling(const struct type *type, struct arena *arena);

/* What a pointer points to, or an array's element. */
static inline struct type type_target(const struct type *type)
{
	return type_from(type->target);
}

static inline bool type_is_scalar(const struct type *type)
{
	return type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED ||
	       type->kind == TYPE_POINTER;
}
