/*
 * `apply why` runs a command up to a few times, each time under probes that we choose from what the
 * runs before have shown. It keeps one file, the casebook, and hands us all of it after each run:
 *
 *     #casebook 1
 *     #runs N, #errno NAME, #in FUNCTION, #word ARGUMENT      the question
 *     #run                                                   then, for each run,
 *     ...                                                    our plan for it,
 *     #status N, #said LINE, #loaded MODULE SECTION ADDRESS   what became of the command,
 *     #calls, and lines of PID CPU TIME FUNCTION CALLER       the function tracer's record,
 *     #trace, and its lines                                  and the events
 */
#pragma once

#include "fs/explain/reading_room.h"

struct question {
	uint32_t runs;
	const char *error;    /* as it was typed, or NULL */
	const char *function; /* or NULL */
	string_vec words;     /* of the command */
};

/* Where a section is in the running kernel. The kernel's own is "_stext", of no module. */
struct loaded_section {
	const char *module;
	const char *name;
	uint64_t address;
};

struct traced_call {
	int32_t pid;
	uint64_t nanoseconds;
	uint64_t function, caller; /* addresses in the running kernel */
};

struct run {
	int status; /* -1 if the command was not seen to end */
	string_vec said;
	VEC(struct loaded_section) sections;
	VEC(struct traced_call) calls;
	string_vec watched; /* the plan's notes of the routines that it probes */
	string_vec trace;
};

struct casebook {
	struct question question;
	VEC(struct run) runs;
	struct arena arena;
};

bool casebook_read(const char *path, struct casebook *casebook, struct error *error);
