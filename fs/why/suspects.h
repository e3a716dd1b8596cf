/* The routines that an error may have come through, and what the runs have shown of each. */
#pragma once

#include "fs/why/failures.h"
#include "resolver/base/memo.h"
#include "resolver/path/carriers.h"

/* The event that gives the target of a call through a pointer. */
#define CALLEE_EVENT "why_callee"

typedef VEC(struct suspect *) suspect_vec;

struct suspect {
	const struct target *target;
	uint32_t routine;
	const struct symbol *symbol;
	uint64_t called_from; /* of a system call's own routine: a key of `callees` */
	bool has_run;	      /* as the function tracer has seen */
	bool was_watched;     /* its return has had a probe */
	bool has_failed;      /* with the error in question */
	bool has_carriers;
	carrier_vec carriers;
	uint32_t search;	   /* the last that has met it */
	bool was_entered;	   /* the function tracer has seen its entry, not only its calls */
	const char *absent_module; /* one that it has called into, and that the tree lacks */
};

struct suspects {
	struct reading_room *room;
	struct memo by_routine;
	struct memo callees;  /* the suspect_vec that each place is known to have called */
	bool knows_all_calls; /* from the function tracer: so what it has not seen has not run */
	suspect_vec watched;
	uint32_t search;
	struct arena arena;
};

static inline bool target_has_code(const struct target *target)
{
	return target->image->code->form != FORM_SNAPSHOT;
}

void suspects_release(struct suspects *suspects);
/* NULL if there is no such routine. */
struct suspect *suspect_numbered(struct suspects *suspects, const struct target *target,
				 uint32_t routine);
struct suspect *suspect_at(struct suspects *suspects, const struct target *target,
			   uint64_t address);

/* `failure` may be NULL, for all of the run. Returns the system call's routine, or NULL. */
struct suspect *suspects_learn_calls(struct suspects *suspects, const struct run *run,
				     const struct failure *failure);
void suspects_learn_callee(struct suspects *suspects, const struct trace_event *event);
/* By the kernel's table. NULL if that cannot be read. */
struct suspect *suspect_of_system_call(struct suspects *suspects, uint64_t number);

/* Why the routine of a symbol, in that image or the kernel, takes no probe. NULL if it does. */
const char *suspect_refusal(struct suspects *suspects, const struct target *target,
			    const char *name);

/* Appends those that the errors of all in the list may have come from, nearest first. */
void suspects_widen(struct suspects *suspects, suspect_vec *list, size_t most);
/* Whether it is still to be found out where a call through a pointer goes. */
bool carrier_is_open(const struct suspects *suspects, const struct suspect *suspect,
		     const struct carrier *carrier);
