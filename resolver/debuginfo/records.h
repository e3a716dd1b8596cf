/*
 * What debug info says, in terms that owe nothing to the format that it came in. These are plain
 * values: reader.h has the operations that give them.
 */
#pragma once

#include <string.h>

#include "resolver/base/cursor.h"
#include "resolver/base/enumerator.h"
#include "resolver/base/range.h"
#include "resolver/debuginfo/source_file.h"

enum language {
	LANGUAGE_OTHER,
	LANGUAGE_C,
	LANGUAGE_ASSEMBLY,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
};

/* What one run of the compiler described. A reader puts this first in its own struct. */
struct debug_unit {
	const struct debug_reader *reader;
	const struct image *image;
	uint32_t number;
	enum language language;
	bool is_gcc;
	uint8_t gcc_version;
	bool tracks_assignments; /* not -fno-var-tracking-assignments */
	/* It was optimised with -fno-var-tracking: each variable has one place, right or not. */
	bool is_untracked;
	bool is_unoptimised;	  /* by GCC, whose options say so */
	bool throws_on_faults;	  /* -fnon-call-exceptions */
	bool passes_in_registers; /* of Go, which once had only the stack for that */
	char *problem;		  /* why its records cannot be read, or NULL */
	char *limit; /* how a part of them is beyond its reader, after "its DWARF"; or NULL */
};

/* A function, block, variable or type. Only its unit's reader knows what the numbers mean. */
struct debug_ref {
	const struct debug_unit *unit; /* NULL: there is no such record; as a type, void */
	uint32_t offset;
	uint32_t part;
};

static inline bool debug_ref_equal(struct debug_ref left, struct debug_ref right)
{
	return left.unit == right.unit && left.offset == right.offset && left.part == right.part;
}

/* Several statements may share an address; the view counts the line table's rows there. */
struct moment {
	uint64_t address;
	uint32_t view;
};

/* After all statements of its address: the state that the instruction there meets. */
#define LAST_VIEW UINT32_MAX

static inline int moment_compare(struct moment left, struct moment right)
{
	return left.address != right.address ? COMPARE(left.address, right.address)
					     : COMPARE(left.view, right.view);
}

/* One entry of a line table. */
struct row {
	struct moment at;
	const struct source_file *file; /* or NULL */
	uint32_t line;
	uint32_t column;
	uint32_t discriminator;
	bool is_statement;
	bool ends_prologue;
};

typedef VEC(struct row) row_vec;

struct source_position {
	const struct source_file *file; /* or NULL */
	uint32_t line;
	uint32_t column;
};

/* A copy of a function, as the scan of a unit finds it. */
struct found {
	const char *name;
	uint64_t entry; /* of a routine */
	uint32_t hash;	/* name_hash() */
	uint32_t offset;
	uint32_t parent; /* index among the unit's finds, or NO_INDEX */
	uint32_t symbol; /* NO_INDEX: the index fills it */
};

typedef VEC(struct found) found_vec;

enum trait {
	TRAIT_NEVER_RETURNS,
	TRAIT_HAS_SIGNATURE,	   /* with -g1, a function is only a name */
	TRAIT_OWN_CONVENTION,	   /* the compiler has changed how it is called */
	TRAIT_PARAMETERS_IN_FRAME, /* each has one slot for good, as in unoptimised code */
	TRAIT_EXTERNAL,
	TRAIT_OTHER_SYMBOL, /* its symbol is not named as it is */
	TRAIT_WRAPPER,	    /* the compiler made it, to call another function */
};

struct declaration {
	const char *name; /* or NULL */
	struct debug_ref ref;
	struct debug_ref origin; /* the same in all copies of its function */
	uint32_t line;		 /* 0 for a parameter */
	bool is_parameter;
	bool is_result; /* Go declares those too */
	bool is_static;
	bool is_hidden; /* the compiler's own, or an `extern` */
};

/* What a function, or a block in it, declares. scope_read() fills all but `ref`. */
struct scope {
	struct debug_ref ref;
	bool is_read;
	VEC(struct declaration) variables; /* parameters first, in their declared order */
	u32_vec label_lines;
	VEC(struct scope) blocks;
};

struct call_site {
	uint64_t address;   /* in the calling instruction */
	const char *callee; /* NULL for a call through a pointer */
};

typedef VEC(struct call_site) call_site_vec;

enum global_kind {
	GLOBAL_VARIABLE,
	GLOBAL_EXTERN, /* a variable that is only declared there */
	GLOBAL_RECORD,
	GLOBAL_INNER_RECORD, /* in a namespace or a class, of C++ */
	GLOBAL_TYPEDEF,	     /* or a base type */
	GLOBAL_CODELESS,     /* a function that is defined, and has no code of its own */
	GLOBAL_ENUM,	     /* its name is NULL: it is there for its enumerators */
	GLOBAL_KINDS,
};

/* What a unit declares at its top level. */
struct global {
	enum global_kind kind;
	const char *name;
	struct debug_ref ref;
	uint32_t shape; /* of a type or a function: equal in units that define it alike */
	bool is_external;
};

enum location_kind {
	LOCATION_NONE,
	LOCATION_CONSTANT,
	LOCATION_FIXED, /* one place for the variable's whole life */
	LOCATION_LIST,
	LOCATION_PASSED, /* a parameter, of which only its function's prototype is known */
};

/* Where a variable is, over all of its life. */
struct location {
	enum location_kind kind;
	bool is_of_parameter;
	struct debug_ref owner;
	const char *doubt; /* why that prototype does not tell where it is, or NULL */
	uint64_t number; /* of a LOCATION_PASSED among the parameters, from 0; else the reader's */
	/* For the reader alone. */
	uint16_t encoding;
	struct bytes bytes;
};

/* Where a variable is for a while. */
struct stay {
	struct moment start, end;
	struct bytes expression; /* the reader's own bytes: equal ones mean the same place */
};

typedef VEC(struct stay) stay_vec;

static inline bool stay_holds(const struct stay *stay, struct moment moment)
{
	return moment_compare(stay->start, moment) <= 0 && moment_compare(moment, stay->end) < 0;
}

static inline bool stays_agree(const struct stay *one, const struct stay *other)
{
	size_t size = one->expression.size;

	return size == other->expression.size &&
	       (!size || !memcmp(one->expression.data, other->expression.data, size));
}

/*
 * A place is a program for a stack machine. What is left on top is the object's address, unless an
 * operation has said what else the object is.
 */
enum operation_kind {
	/* These push. */
	OP_CONSTANT,	   /* number */
	OP_STATIC,	   /* number: an address as linked */
	OP_REGISTER_PLUS,  /* number, offset */
	OP_SLOT,	   /* the function's frame base, plus offset */
	OP_FRAME,	   /* the canonical frame address */
	OP_ENTRY_REGISTER, /* what register `number` held at the function's entry */
	/* These say what the object is. */
	OP_IN_REGISTER, /* number */
	OP_BYTES,	/* bytes */
	OP_POINTER_TO,	/* ref, offset: a pointer that was optimised out */
	OP_PIECE,	/* ends the next `number` bits of it, which lie `offset` bits up */
	/* These say why it is not to be had. */
	OP_LOST, /* reason */
	OP_UNKNOWN,
	OP_MALFORMED,
	/* These work on the top of the stack. */
	OP_IS_VALUE, /* it is the object itself */
	OP_ADD,	     /* offset */
	OP_LOAD,     /* number: of bits */
	OP_CONVERT,  /* to the type `ref` */
	OP_DROP,
	OP_PICK,   /* pushes a copy of the entry that is `number` below it */
	OP_ROTATE, /* moves it down by `number` entries */
	OP_ABS,
	OP_NEGATE,
	OP_NOT,
	/* These replace the top two with one. */
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_PLUS,
	OP_MINUS,
	OP_TIMES,
	OP_DIVIDE,
	OP_MODULO,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_SHIFT_RIGHT_SIGNED,
	OP_EQUAL,
	OP_AT_LEAST,
	OP_ABOVE,
	OP_AT_MOST,
	OP_BELOW,
	OP_UNEQUAL,
};

struct operation {
	enum operation_kind kind;
	uint64_t number;
	int64_t offset;
	union {
		struct bytes bytes;
		struct debug_ref ref;
		const char *reason;
	};
};

typedef VEC(struct operation) operation_vec;

enum return_address_rule {
	RETURN_ADDRESS_UNKNOWN,
	RETURN_ADDRESS_UNTOUCHED, /* where the call left it */
	RETURN_ADDRESS_IN_REGISTER,
	RETURN_ADDRESS_IN_FRAME,
};

/* Where the frame and the return address are. */
struct frame {
	uint64_t start, end; /* the rules hold between these addresses */
	/* The canonical frame address is this register plus this offset. */
	uint64_t base_register;
	int64_t base_offset;
	enum return_address_rule return_rule;
	uint64_t return_register;
	int64_t return_offset; /* from the canonical frame address */
};

enum type_tag {
	TAG_UNREADABLE,
	TAG_OTHER,
	TAG_SIGNED,
	TAG_UNSIGNED,
	TAG_FLOAT,
	TAG_ODD_FLOAT, /* complex or decimal */
	TAG_ENUM,
	TAG_STRUCT,
	TAG_UNION,
	TAG_CLASS,
	TAG_POINTER,
	TAG_ARRAY, /* of one dimension */
	TAG_FUNCTION,
	/* These only stand for their target. */
	TAG_TYPEDEF,
	TAG_CONST,
	TAG_VOLATILE,
	TAG_RESTRICT,
	TAG_ATOMIC,
};

/* One link in the chain that makes up a type. types.h follows the chain. */
struct type_link {
	enum type_tag tag;
	struct debug_ref target; /* what it points to, holds, returns, stands for or is stored as */
	uint64_t size;		 /* in bytes; 0 if it is not known, and for an array */
	uint64_t length;	 /* of an array; 0 if it is not known */
	bool is_incomplete;
	bool has_negatives; /* of an enum without a target */
	bool is_variadic;
};

/* A member of a struct or a union, or a parameter of a function's type. */
struct type_part {
	const char *name; /* or NULL */
	struct debug_ref type;
	uint64_t bit_offset; /* in memory order */
	uint64_t bit_size;   /* of a bitfield; else 0 */
	bool is_base;	     /* a base class, which has no name */
	bool is_virtual;     /* such a one, and its offset is not fixed */
};

typedef VEC(struct type_part) type_part_vec;
