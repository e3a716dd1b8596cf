/* The options that bear on what the tree holds. */
#pragma once

#include <stdbool.h>

struct settings {
	const char *source;	 /* or NULL */
	const char *modules;	 /* or NULL */
	const char *debuginfo;	 /* or NULL */
	const char *target_path; /* or NULL */
	const char *group;
	bool anchor_text;
	bool is_emulated;
	bool no_inlines;
	bool unchecked;
};
