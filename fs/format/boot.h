/* What the boot-time formats share: all of a point's sites must fit in little room. */
#pragma once

#include "fs/event/plan.h"

struct boot_format {
	const char *name;
	struct dialect dialect;
	const char *limit; /* in words */
	/* Why this kernel cannot take the point in this format at all, or NULL. */
	const char *(*inability)(const struct answer *answer);
	/* False if the result is more than the kernel takes. */
	bool (*write)(const struct answer *answer, const probe_vec *probes, struct text *text);
};

/* The members of `struct format`. Trailing fields are dropped until the whole fits. */
const char *boot_obstacle(const struct boot_format *format, const struct answer *answer);
void boot_render(const struct boot_format *format, const struct answer *answer, struct text *text);
void boot_explain(const struct boot_format *format, const struct answer *answer, string_vec *lines);

/* Whether boot is the only time at which one of the sites can be probed. */
bool has_boot_only_site(const struct answer *answer);
