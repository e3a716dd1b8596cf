/* A resolved request: a plain value that each format is a function of. */
#pragma once

#include "resolver/base/vec.h"
#include "resolver/kernel/rules.h"

/* One value of a site, or one that cannot be had there. */
struct field {
	const char *name;	/* in the event: valid, and unique in its site */
	const char *expression; /* as C would have it: "file->f_flags" */
	const char *c_type;	/* NULL if it has none, or was not asked for */
	const char *fetch;	/* "+8(%di)", or NULL */
	const char *type;	/* "u32"; FETCH:TYPE is within the kernel's limit */
	const char *note;	/* without a fetch, the reason; else a remark or NULL */
	bool is_doubtful;	/* the remark belongs in `why` */
	bool has_own_name;	/* a variable's or the user's, and not one that was made up */
};

struct position {
	const char *function; /* or NULL */
	const char *file;     /* below the root of the source tree; or NULL */
	uint32_t line;
};

typedef VEC(struct field) field_vec;

struct site {
	uint64_t address; /* as linked */
	uint32_t view;
	uint64_t rank;	    /* of the sites at one address, those with a lower one run first */
	struct place place; /* `base` is NULL if it cannot be named; then it is not given */
	struct verdict verdict;
	/*
	 * Whether it goes into definitions. If not, `verdict` or `left_out` says why. With
	 * VERDICT_BOOT_ONLY it is true, and the site suits boot-time formats alone.
	 */
	bool is_given;
	const char *left_out;	 /* a reason other than the verdict, or NULL */
	struct place moved_from; /* `base` is NULL unless it was moved off a refused instruction */
	const char *moved_because;
	bool is_inlined;
	const char *function;	    /* whose entry, return or line it is */
	uint32_t relative_line;	    /* for lines of a function */
	uint64_t reference_counter; /* a marker's semaphore, as a file offset; or 0 */
	/* The site itself, then the calls that it was inlined through, from the inside out. */
	VEC(struct position) positions;
	string_vec warnings;
	field_vec fields;
};

struct point {
	struct arena arena; /* holds all of it, but for strings that belong to the resolver */
	bool is_return;
	VEC(struct site) sites; /* by function, line and address */
	string_vec notes;	/* on the point as a whole: what is left out or doubtful */
};
