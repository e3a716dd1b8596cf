/* The files that are no format of a point. */
#pragma once

#include "fs/format/format.h"

#define WHOLE_RANGE ((struct line_range){.is_open_ended = true})

extern const char tree_readme[];
extern const char folder_readme[];
extern const char apply_script[];

/* The numbered source of the functions, or the file, that a request selects. */
bool add_source(const struct target *target, const struct request *request, struct line_range range,
		struct text *text, struct error *error);
bool add_calls(const struct target *target, const struct request *request, struct text *text,
	       struct error *error);
bool add_callers(const struct target *target, const struct request *request, struct text *text,
		 struct error *error);
/* `limits`: what the kernel has room for at boot. */
void add_limits(const struct target *target, struct text *text);
/* all/kprobe, made on all cores. */
void add_event_cache(const struct target *target, struct text *text);
