/* The probes for the next run, written as `apply` takes them. */
#pragma once

#include "fs/why/suspects.h"

struct probe_plan {
	struct suspects *suspects;
	struct text text;
	size_t probe_count;
	size_t path_count;
};

/* The system calls and their files; and all calls of functions, if the kernel can trace those. */
void plan_system_calls(struct probe_plan *plan, bool with_functions);
/* These two also find out where its calls through pointers go, if that is open. */
void plan_return(struct probe_plan *plan, struct suspect *suspect);
/* False if that would make more than `most` probes. */
bool plan_path(struct probe_plan *plan, struct suspect *suspect, size_t most);
/* All copies of a function, inlined ones too. Appends their routines. */
bool plan_function(struct probe_plan *plan, const struct target *target, const char *function,
		   suspect_vec *routines, struct error *error);
/* Marks the routine that a line of an earlier plan names. */
void plan_recall(struct suspects *suspects, const char *watched);
