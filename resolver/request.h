/* What is asked for. Paths and perf's syntax are two spellings of this one value. */
#pragma once

#include "resolver/base/vec.h"

/* Lines from this one on have no points. */
enum {
	MAX_LINES = 1 << 18
};

enum point_kind {
	POINT_ENTRY,	 /* function, [file] */
	POINT_RETURN,	 /* function, [file] */
	POINT_LINE,	 /* function, [file], line below its first */
	POINT_LINES,	 /* function, [file] */
	POINT_OFFSET,	 /* function or symbol, [file], offset */
	POINT_PATTERN,	 /* function or file or both, pattern */
	POINT_FILE_LINE, /* file, line */
	POINT_ADDRESS,	 /* offset, which is an address as linked */
	POINT_MARKER,	 /* provider, and the marker's name as function */
	POINT_PATH,	 /* function, [file] */
};

enum argument_kind {
	ARGUMENT_VARIABLE,   /* word */
	ARGUMENT_RETVAL,     /* $retval */
	ARGUMENT_PARAMS,     /* $params */
	ARGUMENT_VARS,	     /* $vars */
	ARGUMENT_CALLER,     /* $caller */
	ARGUMENT_COMM,	     /* $comm */
	ARGUMENT_REGISTER,   /* %word */
	ARGUMENT_SYMBOL,     /* @word+number */
	ARGUMENT_STACK,	     /* $stack */
	ARGUMENT_STACK_SLOT, /* $stackN: number */
	ARGUMENT_ABI_SLOT,   /* $argN: number */
	ARGUMENT_IMMEDIATE,  /* \number */
};

enum step_kind {
	STEP_MEMBER,	  /* .word and ->word */
	STEP_INDEX,	  /* [number] */
	STEP_DEREFERENCE, /* * */
	STEP_CAST,	  /* (struct word *) */
	STEP_LOAD,	  /* +number(...), around an argument that has no C type */
	STEP_USER_LOAD,	  /* +unumber(...) */
	STEP_ADDRESS,	  /* & */
};

struct step {
	enum step_kind kind;
	const char *word;
	int64_t number;
};

enum cast_kind {
	CAST_NONE,
	CAST_UNSIGNED,
	CAST_SIGNED,
	CAST_HEX,
	CAST_STRING,
	CAST_USTRING,
	CAST_SYMBOL,
	CAST_SYMSTR,
	CAST_CHAR,
	CAST_BITFIELD,
};

enum {
	MAX_ARRAY_LENGTH = 64
};

/* What follows the colon. The parser has checked it against the limits of the syntax. */
struct cast {
	enum cast_kind kind;
	uint8_t bits;	   /* 8 to 64, or 0 for the value's own; of a bitfield, its container's */
	uint8_t bit_width; /* bWIDTH@OFFSET/BITS */
	uint8_t bit_offset;
	uint8_t count; /* TYPE[COUNT], 1 to 64; else 0 */
};

struct argument {
	enum argument_kind kind;
	const char *text; /* as it was written, without `+`, the name and the cast */
	const char *name; /* from NAME=, or NULL; a valid field name */
	const char *word;
	int64_t number;
	VEC(struct step) steps; /* in the order that they apply */
	struct cast cast;
	bool is_optional; /* +ARG: keep the sites that lack it */
	bool is_user;	  /* @user */
};

enum detail {
	DETAIL_VALUES, /* places, verdicts and fields: enough for a definition */
	DETAIL_FULL,   /* and C types, notes and source positions, at several times the cost */
};

struct request {
	enum point_kind kind;
	const char *function; /* a name, a symbol or a glob; or NULL */
	const char *file;     /* a suffix of a path; or NULL */
	const char *pattern;  /* of a source line */
	const char *provider;
	uint32_t line;
	uint64_t offset;
	uint64_t symbol_size; /* that a backtrace has printed behind the offset; or 0 */
	bool function_is_glob;
	bool out_of_line_only;
	bool is_before_loading; /* of its module, whose __init code can then be probed */

	bool wants_exits;   /* probes on the instructions that return, and no return probe */
	bool has_arguments; /* else the point's own; true with none for %none */
	VEC(struct argument) arguments;

	enum detail detail;
	bool list_members; /* for `vars,EXPR`: a field for each member of a struct or its pointer */
};
