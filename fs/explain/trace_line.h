/* One line of a trace, as tracefs, trace-cmd or a console prints it, taken apart. */
#pragma once

#include "fs/parse/query.h"

/* "vfs_read+0x4c/0x1a0 [module]", or a bare number. */
struct printed_address {
	const char *symbol; /* NULL for a bare number, which is then the offset */
	const char *module; /* or NULL */
	uint64_t offset;
	uint64_t size; /* of the symbol; 0 if it was not printed */
};

struct printed_field {
	const char *name;
	const char *text; /* as it was printed, with its quotes or braces */
};

/* Its strings last until the next line is read. */
struct trace_event {
	const char *task; /* "" if it was not printed */
	int32_t pid;	  /* -1 likewise */
	int32_t cpu;	  /* -1 likewise */
	uint64_t nanoseconds;
	bool has_time; /* not where the clock only counts */
	const char *name;
	const char *rest; /* all that follows the name */

	/* The others are for the events of probes. */
	bool is_probe;
	bool is_return;
	struct printed_address at;     /* of a return, the function */
	struct printed_address caller; /* of a return */
	size_t field_count;
	struct printed_field fields[MAX_ARGUMENTS];
};

/* A whole number in decimal or hex. One that is negative comes in two's complement. */
bool printed_number(const char *text, uint64_t *number);
