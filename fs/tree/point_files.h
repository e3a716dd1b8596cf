/* From a request to the text of one of its formats. */
#pragma once

#include "fs/tree/kind.h"

/* The format that the first `length` characters name, whether or not it suits; or NO_INDEX. */
uint32_t format_named(const char *name, size_t length);

/*
 * Fails with ENOENT if there is no such file. `why` is always there: for a request that makes no
 * sense, it says so.
 */
bool render_query(struct visit *visit, const struct format *format, struct query *query,
		  struct text *text);
/* The same, for a query that could not be parsed: the visit's error says why not. */
bool render_mistake(struct visit *visit, const struct format *format, struct text *text);

/* These are for a directory that is a point. */
void list_formats(struct visit *visit, struct node point, struct content *listing);
bool render_format(struct visit *visit, struct node point, const struct format *format,
		   struct text *text);
/* FORMAT,ARGUMENT... */
bool render_argument_list(struct visit *visit, struct node point, const char *name,
			  struct text *text);
