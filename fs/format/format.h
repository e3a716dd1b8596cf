/*
 * The files of a point. A format is one file that defines a `struct format`, and a row in format.c.
 */
#pragma once

#include "fs/event/plan.h"
#include "resolver/base/text.h"

enum audience {
	FOR_ANY_IMAGE,
	FOR_KERNELS, /* and their modules */
	FOR_PROGRAMS,
};

struct format {
	const char *name;
	enum audience audience;
	enum detail detail;
	bool lists_members;
	bool takes_filter; /* first in its name; without one it is absent, and so never listed */
	/*
	 * Fails if the point has no such file. A listing asks this too. May be NULL, for a file
	 * that is always there.
	 */
	bool (*check)(const struct answer *answer, struct error *error);
	void (*render)(const struct answer *answer, struct text *text);
	/* Adds to `why` what this format in particular leaves out. May be NULL. */
	void (*explain)(const struct answer *answer, string_vec *lines);
};

extern const struct format kprobe_format, uprobe_format, bootconfig_format, cmdline_format,
	vars_format, json_format, why_format, filter_format;

enum {
	MAX_FORMATS = 15 /* that a node's id has room for */
};

/* All of them in turn, then NULL. */
const struct format *format_at(size_t index);
bool format_suits(const struct format *format, const struct target *target);
/* kprobe_format or uprobe_format. */
const struct format *tracefs_format(const struct target *target);

/* "[SUBJECT: ][CODE: ]SENTENCE" */
const char *remark_spelling(const struct remark *remark, struct arena *arena);
/* The lines of `why`. */
string_vec why_lines(const struct answer *answer);
/* Those of `bootconfig`; none if that is absent. */
probe_vec bootconfig_probes(const struct answer *answer);
/* The lines of `kprobe` or `uprobe`, before they are padded. */
void add_tracefs_lines(const struct answer *answer, struct text *text);
