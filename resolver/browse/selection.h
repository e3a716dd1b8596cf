/* Which copies of functions, or which files, a request's names select. */
#pragma once

#include "resolver/browse/parts.h"
#include "resolver/site/body.h"

/* Copy ids, by function name and then in the index's order. Fails if there are none. */
bool select_copies(struct resolver *resolver, const struct request *request, u32_vec *copy_ids,
		   struct arena *arena, struct error *error);
/* The file that a suffix names. Fails if there is none, or several. */
bool select_file(struct resolver *resolver, const char *suffix, const struct indexed_file **file,
		 struct error *error);
/* Where a copy's function is defined, or NULL. */
const struct source_file *indexed_copy_file(struct resolver *resolver, uint32_t copy_id);

typedef void copy_visitor(void *context, struct body *body, struct copy *copy);

/*
 * Calls `visit` for each, and opens each routine once for a run of copies that it holds. It ends
 * early if the job fails.
 */
void visit_copies(struct resolver *resolver, const u32_vec *copy_ids, copy_visitor *visit,
		  void *context);
/* The same for every copy of a function of the file, in the routines that may hold these lines. */
void visit_file(struct resolver *resolver, const struct indexed_file *file, uint32_t first_line,
		uint32_t last_line, copy_visitor *visit, void *context);
