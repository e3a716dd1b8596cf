/*
 * Which module defines which function. Only symbol tables are read, since the debug info of
 * thousands of modules takes most of a minute. So a function that is only ever inlined is not here.
 */
#pragma once

#include "resolver/base/nearest.h"
#include "resolver/locate/modules.h"

struct module_functions;

/* On all cores. NULL if the job has failed. */
struct module_functions *module_functions_create(const struct image *kernel,
						 const struct module_list *list);
void module_functions_destroy(struct module_functions *functions);

/* The indexes in the list, in order, of the modules that have a function or a clone of that name.
 */
u32_vec module_functions_find(const struct module_functions *functions, const char *name,
			      bool is_glob, struct arena *arena);
void module_functions_suggest(const struct module_functions *functions, struct nearest *nearest);
