/* A resolved request: a plain value that each format is a function of. Nothing in it is spelled. */
#pragma once

#include "resolver/base/enumerator.h"
#include "resolver/base/error.h"
#include "resolver/request.h"

enum probe_kind {
	PROBE_INSTRUCTION,
	PROBE_RETURN,
};

/* SYMBOL+OFFSET, MODULE:SYMBOL+OFFSET or PATH:OFFSET. */
struct place {
	const char *base;
	uint64_t offset;
	bool is_file_offset;
};

enum verdict_kind {
	VERDICT_ACCEPTED,
	/* __init code that is otherwise fine: accepted only during boot. */
	VERDICT_BOOT_ONLY,
	/* Refused for this very instruction; a neighbour may do. */
	VERDICT_BAD_INSTRUCTION,
	VERDICT_REFUSED,
};

/* What the target would do with a probe at a site. */
struct verdict {
	enum verdict_kind kind;
	const char *rule;   /* a fixed word for scripts, such as "notrace"; NULL if accepted */
	const char *reason; /* the rule in plain words, and what the user could do about it */
};

/* Why a site is kept out of definitions. Of several reasons, the last in this list is told. */
enum omission_code {
	OMISSION_NONE,
	OMISSION_AFTER_BOOT, /* the one code that boot-time formats pass over */
	OMISSION_UNSPELLABLE,
	OMISSION_NO_VALUE, /* one that the request insists on */
	OMISSION_MISLEADING,
	OMISSION_VERDICT,
	OMISSION_NO_PLACE,
	OMISSION_NOT_ITS_LINE,
};

struct omission {
	enum omission_code code;
	const char *sentence;
};

enum remark_code {
	REMARK_PLAIN,
	REMARK_MAY_MISLEAD, /* an event may come although its line has not run */
	REMARK_TOO_EARLY,   /* the code runs before boot-time probes are set */
};

/* What the user should know of something that is given. */
struct remark {
	enum remark_code code;
	const char *sentence;
	const char *subject; /* or NULL, for the site or the point that has it */
};

typedef VEC(struct remark) remark_vec;

enum fetch_base {
	FETCH_SIGNED,	  /* the constant `number` */
	FETCH_MASK,	  /* the same, as the bits of a word whose top one is set */
	FETCH_REGISTER,	  /* name */
	FETCH_AT_SYMBOL,  /* what is at `name` plus `number` */
	FETCH_AT_ADDRESS, /* what is at `number` */
	FETCH_RESULT,
	FETCH_ARGUMENT, /* number, from 1 */
	FETCH_STACK,
	FETCH_STACK_SLOT, /* number */
	FETCH_TASK_NAME,
};

struct load {
	int64_t offset;
	bool is_user;
};

/* How a probe gets at a value: from a base, through loads. */
struct fetch {
	enum fetch_base base;
	uint8_t depth;
	const char *name;
	int64_t number;
	const struct load *loads; /* in the order that they are made */
};

enum meaning_kind {
	MEANING_NONE,
	MEANING_STATUS, /* an errno, if it is negative */
	MEANING_BOOL,
	MEANING_ENUM,
	MEANING_POINTER,  /* which may hold an errno instead */
	MEANING_FUNCTION, /* a pointer to one */
	MEANING_IPV4,	  /* these two are of all of an array; the others, of each element */
	MEANING_IPV6,
	MEANING_PORT,
};

enum byte_order {
	ORDER_NATIVE,
	ORDER_BIG,
	ORDER_LITTLE,
};

/* What a field's number stands for. All zero for a part of a number, and below DETAIL_FULL. */
struct field_meaning {
	enum meaning_kind kind;
	enum byte_order order; /* that its type promises, such as __be16 */
	uint8_t size;	       /* of its type in bytes, or of an element; a cast may have fewer */
	bool is_guess;	       /* `kind` may well be wrong */
	enumerator_vec enumerators;
};

static inline bool meaning_is_swapped(const struct field_meaning *meaning,
				      bool target_is_big_endian)
{
	return meaning->order == (target_is_big_endian ? ORDER_LITTLE : ORDER_BIG);
}

/* One value of a site, or one that cannot be had there. */
struct field {
	const char *name;	   /* in the event: valid, and unique in its site */
	const char *expression;	   /* as C would have it: "file->f_flags" */
	const char *c_type;	   /* NULL if it has none, or was not asked for */
	const struct fetch *fetch; /* or NULL */
	const char *note;	   /* without a fetch, the reason; else a remark or NULL */
	struct cast cast;	   /* with nothing left open */
	bool is_doubtful;	   /* the remark belongs in `why` */
	bool has_own_name;	   /* a variable's or the user's, and not one that was made up */
	const struct field_meaning *meaning; /* NULL for all zero: see field_meaning() */
};

static inline const struct field_meaning *field_meaning(const struct field *field)
{
	static const struct field_meaning none;

	return field->meaning ?: &none;
}
typedef VEC(struct field) field_vec;

struct position {
	const char *function; /* or NULL */
	const char *file;     /* below the root of the source tree; or NULL */
	uint32_t line;
};

typedef VEC(struct position) position_vec;

/* What the events of a path say of themselves, so that they can be read with only the image. */
struct waypoint_name {
	uint32_t routine;
	uint32_t digest;
	uint32_t number;
};

enum {
	PATH_DIGEST_BITS = 16
};

/* Has a waypoint's number, where the kernel takes constants. Else its event's name does. */
#define WAYPOINT_FIELD "at"

struct site {
	uint64_t address; /* as linked */
	uint32_t view;
	enum probe_kind kind; /* its point's, but for a return probe beside others */
	uint64_t rank;	      /* of the sites at one address, those with a lower one run first */
	struct place place;   /* `base` is NULL if it cannot be named; then it is not given */
	struct verdict verdict;
	struct omission omission; /* this alone says whether the site is given */
	struct place moved_from;  /* `base` is NULL unless it was moved off a refused instruction */
	const char *moved_because;
	bool is_inlined;
	const char *function;	    /* whose entry, return or line it is */
	uint32_t relative_line;	    /* for lines of a function */
	uint64_t reference_counter; /* a marker's semaphore, as a file offset; or 0 */
	/* The site itself, then the calls that it was inlined through, from the inside out. */
	position_vec positions;
	struct waypoint_name waypoint; /* in a path */

	remark_vec warnings;
	field_vec fields;
};

static inline void site_omit(struct site *site, enum omission_code code, const char *sentence)
{
	if (code > site->omission.code)
		site->omission = (struct omission){code, sentence};
}

static inline bool site_is_given(const struct site *site)
{
	return site->omission.code == OMISSION_NONE;
}

static inline bool site_is_given_at_boot(const struct site *site)
{
	return site->omission.code <= OMISSION_AFTER_BOOT;
}

struct point {
	struct arena arena; /* holds all of it, but for strings that belong to the resolver */
	enum probe_kind kind;
	VEC(struct site) sites; /* by function, line and address */
	remark_vec notes;	/* on the point as a whole: what is left out or doubtful */
};

/*
 * How points will be written down. What does not fit there cannot be given, and that decides
 * which sites are, so the resolver asks while it works.
 */
struct dialect {
	bool (*check_place)(const struct place *place, struct error *error);
	bool (*check_fetch)(const struct fetch *fetch, struct cast cast, struct error *error);
	/* The nearest name that a field may have. */
	const char *(*field_name)(const char *wanted, struct arena *arena);
	/* For advice. */
	const char *line_prefix;   /* makes a point of a line's number */
	const char *slash;	   /* stands for '/' in a file's name */
	const char *register_list; /* where the user finds the registers' names */
};
