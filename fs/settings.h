/* The options that bear on what the tree holds. */
#pragma once

#include "resolver/resolver.h"

struct settings {
	const char *source;	 /* or NULL */
	const char *modules;	 /* or NULL */
	const char *debuginfo;	 /* or NULL */
	const char *symbols;	 /* or NULL */
	const char *btf;	 /* or NULL */
	const char *target_path; /* or NULL */
	const char *group;
	const char *mount_options; /* all of this and the image, as that file has it; or NULL */
	enum machine_kind machine;
	uint32_t kernel_version; /* or 0 */
	uint32_t maxactive;	 /* or 0 */
	bool anchor_text;
	bool no_inlines;
	bool unchecked;
	bool is_quiet; /* about what the image lacks, which its mount has said already */
	bool follow;   /* a newer build takes the place of this one */
};
