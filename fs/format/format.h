/* The files of a point. A format is one file that defines a `struct format`, and a row in format.c.
 */
#pragma once

#include "fs/parse/query.h"
#include "resolver/resolver.h"

/* Whom the definitions are for: one image, and the options that bear on their text. */
struct target {
	struct resolver *resolver;
	const struct resolver *kernel; /* a module's kernel, if that is at hand; else NULL */
	const struct image *image;
	const struct abilities *abilities;
	const char *group;
	uint32_t maxactive; /* for return probes whose query names none; or 0 */
	bool unchecked;
};

/* A query and what it resolved to. */
struct answer {
	const struct target *target;
	const struct query *query;
	const struct point *point;
	struct arena *arena; /* for whatever a format needs meanwhile */
};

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
	/*
	 * Why the point has no such file, or NULL if it has. A listing asks this too, so the answer
	 * must not depend on fields. May be NULL, for a file that is always there.
	 */
	const char *(*obstacle)(const struct answer *answer);
	void (*render)(const struct answer *answer, struct text *text);
	/* Adds to `why` what this format in particular leaves out. May be NULL. */
	void (*explain)(const struct answer *answer, string_vec *lines);
};

extern const struct format kprobe_format, uprobe_format, bootconfig_format, cmdline_format,
	vars_format, json_format, why_format;

/* All of them in turn, then NULL. */
const struct format *format_at(size_t index);
bool format_suits(const struct format *format, const struct target *target);
/* kprobe_format or uprobe_format. */
const struct format *tracefs_format(const struct target *target);

/* The lines of `why`. */
string_vec why_lines(const struct answer *answer);
/* The lines of `kprobe` or `uprobe`, before they are padded. */
void add_tracefs_lines(const struct answer *answer, struct text *text);
