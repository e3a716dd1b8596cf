/* Which of a command's failed system calls was the one that mattered. */
#pragma once

#include "fs/why/casebook.h"

/* The event that gives the names of the files that a system call is about. */
#define FILE_NAME_EVENT "why_file_name"

struct failure {
	int32_t pid;
	const char *task;
	uint64_t number; /* of the system call */
	uint32_t error;
	string_vec files;
	uint64_t start, end;	     /* in nanoseconds */
	size_t first_line, end_line; /* in the run's trace */
	bool is_reported;	     /* the command has printed this error */
};

typedef VEC(struct failure) failure_vec;

/* In the order in which they ended. */
failure_vec failures_of(const struct run *run, const struct arch *arch, struct arena *arena);
/* `error` is 0 for any. NULL if none fits, or if the command has no complaint. */
const struct failure *failure_that_mattered(const failure_vec *failures, const struct run *run,
					    const struct question *question,
					    const struct arch *arch, uint32_t error);
