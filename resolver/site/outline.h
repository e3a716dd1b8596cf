/*
 * The shape of a function's source, as far as its debug info shows it: the lines on which
 * statements begin, how deeply each is indented, and where the labels are. That is enough to say
 * whether C lets one statement come straight after another. Where machine code has them so and C
 * does not, the compiler has made two paths share code. The source itself is never read.
 */
#pragma once

#include "resolver/site/body.h"

struct outline_line {
	uint32_t line;
	uint32_t depth; /* the column where its first statement begins */
	/* That statement is not first on its line, as after `else`, so `depth` is a guess. */
	bool is_inset;
	bool is_top; /* it is in no other statement */
	bool follows_label;
	bool declares;
	bool is_if;
	bool acts; /* it calls or stores, itself or through what is inlined into it */
	const struct outline_line *head; /* the innermost statement that encloses it; or NULL */
	/* The nearest line above that is not inset and, unless this one is, less deep; or NULL. */
	const struct outline_line *shallower;
};

struct outline {
	VEC(struct outline_line) lines; /* in order */
	uint32_t top_depth;		/* of the statements that are in no other */
};

/* From the most to the least likely. */
enum succession {
	SUCCEEDS,	   /* by C's rules */
	SUCCEEDS_BY_LABEL, /* if there is a `goto` to it */
	SUCCEEDS_BY_GAP,   /* if statements between them have left no trace on this path */
	CANNOT_SUCCEED,
};

const struct outline *copy_outline(struct body *body, struct copy *whole);
/* The line of the statement that a line is part of, or that is the last above it; or NULL. */
const struct outline_line *outline_find(const struct outline *outline, uint32_t line);
/* Whether `later` can be the next statement to run after `earlier`. */
enum succession outline_succession(const struct outline *outline,
				   const struct outline_line *earlier,
				   const struct outline_line *later);
/* Whether a statement is in the body of another, such as an `if`. */
bool outline_encloses(const struct outline_line *head, const struct outline_line *inner);
/* Whether a statement has a body that may be passed over. */
bool outline_branches(const struct outline *outline, const struct outline_line *statement);
/* Whether every way from above a statement to a later one runs it. */
bool outline_leads_through(const struct outline_line *statement, const struct outline_line *later);
