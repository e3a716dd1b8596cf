/* Which statement began last before a place in the code, on each path that leads there. */
#pragma once

#include "resolver/site/body.h"

struct statement {
	const struct row *row; /* NULL: the path comes from the routine's entry */
	struct copy *copy;
};

/* More than these tell nothing new. */
enum {
	MAX_HISTORY = 24
};

struct history {
	struct statement last[MAX_HISTORY];
	size_t count;
};

struct history_search {
	struct body *body;
	/* Passes over all statements but those of this function and its callers. May be NULL. */
	const struct copy *whole;
	/* The first view at a node that jumps to it arrive at. May be NULL, for 0. */
	uint32_t (*label_view)(struct body *body, uint32_t node);
};

/* The statement of a row, if it is one and its copy is certain. Else `row` is NULL. */
struct statement statement_of(struct body *body, const struct row *row);
/* Adds the last statements before a view at a node: with LAST_VIEW, before its instruction. */
void history_add(struct history *history, const struct history_search *search, uint32_t node,
		 uint32_t view);
