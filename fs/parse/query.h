/* The two spellings of a request that people type: argument lists, and perf probe's syntax. */
#pragma once

#include "resolver/base/error.h"
#include "resolver/request.h"

enum {
	MAX_QUERY_LENGTH = 4095,
	MAX_ARGUMENTS = 128,
	MAX_STEPS = 32, /* in one argument; also how deep its parentheses may nest */
	MAX_EVENT_NAME = 63,
	MAX_FIELD_NAME = 32,
	MAX_RETURN_SLOTS = 4096,
};

/* A request, and what the user wants of its event. */
struct query {
	struct request request;
	const char *group;  /* or NULL */
	const char *event;  /* or NULL */
	const char *module; /* from "MODULE:" before the place or "[MODULE]" behind it; or NULL */
	uint32_t maxactive; /* how many calls a return probe can follow at once; or 0 */
	const char *filter; /* for the format of that name; else NULL */
};

/* What only the image can tell a parser. */
struct vocabulary {
	bool (*is_function)(const void *context, const char *name);
	const void *context;
	const char *module; /* the name that may lead a place, as in MODULE:SYMBOL+8; or NULL */
	/* For a kernel, whose modules' names may lead a place too; else NULL. */
	bool (*is_module)(const void *context, const char *name);
};

/* Lines to list: of a function, counted from its first, or of a file. */
struct line_range {
	uint32_t first;
	uint32_t last;
	bool is_open_ended;
};

/* All of these fail with ENOENT, and a sentence that points at the place. */

/* Adds to a query what follows the first comma in a format's name: "count,as=mine,n=file.f_flags".
 */
bool parse_argument_list(const char *list, struct query *query, struct arena *arena,
			 struct error *error);
/* "[[GROUP:]EVENT=]PLACE [ARGUMENT...]", into a zeroed query. */
bool parse_probe(const char *spec, const struct vocabulary *vocabulary, struct query *query,
		 struct arena *arena, struct error *error);
/* "FUNC[@FILE][:RANGE]" or "FILE[:RANGE]", into a zeroed request. */
bool parse_line_range(const char *spec, const struct vocabulary *vocabulary,
		      struct request *request, struct line_range *range, struct arena *arena,
		      struct error *error);

/* These fail if the kernel cannot have a group, or an event, of that name. */
bool group_name_check(const char *name, struct error *error);
bool event_name_check(const char *name, struct error *error);
bool field_name_is_reserved(const char *name);
