/* A query at a kernel's root may be about one of its modules. */
#pragma once

#include "fs/tree/kind.h"

/* The visit must outlive it. */
struct vocabulary vocabulary_of(const struct visit *visit);

/*
 * The index of the module that a query names, or of the one that has its function if the kernel
 * has none; else NO_INDEX, for the visit's own image. Fails with ENOENT and what `why` should say.
 */
bool choose_module(struct visit *visit, const struct query *query, uint32_t *index);

typedef bool query_renderer(struct visit *visit, void *context);

/* Calls `render` with a visit to the image that was so chosen. */
bool render_in_its_image(struct visit *visit, const struct query *query, query_renderer *render,
			 void *context);
/* Fails with ENOENT, and says in which modules a function is, or which names are near. */
bool refuse_unknown_function(struct visit *visit, const char *name);
