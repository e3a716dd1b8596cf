/* One line of a trace, as tracefs, trace-cmd or a console prints it, taken apart. */
#pragma once

#include "fs/explain/printed.h"
#include "fs/parse/query.h"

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
	bool has_time;	  /* not where the clock only counts */
	const char *time; /* as it was printed, or "" */
	const char
		*name; /* "" for what is no event proper, such as a line of the function tracer */
	const char *rest; /* all that follows the name */

	/* The others are for the events of probes. */
	bool is_probe;
	bool is_return;
	struct printed_address at;     /* of a return, the function */
	struct printed_address caller; /* of a return */
	size_t field_count;
	struct printed_field fields[MAX_ARGUMENTS];
};

enum line_kind {
	LINE_OTHER,
	LINE_EVENT,
	LINE_LOSS,    /* it says that events are missing */
	LINE_GARBLED, /* an event that is cut short, or mixed with other text */
	/* An event that ends within a string. It is garbled, unless that holds a newline. */
	LINE_UNFINISHED,
};

enum {
	MAX_EVENT_LENGTH = 1 << 14
};

struct trace_line {
	struct trace_event event; /* of LINE_EVENT */
	char loss[80];		  /* of LINE_LOSS: what is missing, in words */
	char strings[MAX_EVENT_LENGTH + 256];
};

/* The text has no line end. The event's `rest` points into it. */
enum line_kind trace_line_parse(const char *text, struct trace_line *line);
/* For a string that only seemed to end: makes the fields up to `last` a part of it again. */
void trace_event_join_fields(struct trace_event *event, size_t string, size_t last);
