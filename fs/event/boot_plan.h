/* Plans for a boot, where all sites of all points must fit in little room. */
#pragma once

#include "fs/event/plan.h"
#include "resolver/base/text.h"

enum {
	BOOTCONFIG_NAME_LIMIT = 53,
	/* For an event's name and one value: the kernel builds its command in a small buffer. */
	BOOTCONFIG_PROBE_LIMIT = 243,
	/* Its 32767 bytes include a NUL and up to three of padding. */
	BOOTCONFIG_SIZE_LIMIT = 32763,
};

/* What differs between kernels. */
struct boot_limits {
	size_t command_line_size; /* with its NUL */
	size_t bootconfig_nodes;
};

struct boot_limits boot_limits_of(const struct target *target);

struct boot_format {
	const char *name;
	struct budget budget;
	const char *limit; /* in words */
	/* Fails if this kernel cannot take the point in this format at all. */
	bool (*check_kernel)(const struct answer *answer, struct error *error);
	/* For one probe or more. False if the result is more than the kernel takes. */
	bool (*write)(const probe_vec *probes, struct text *text);
};

/* For the members of `struct format`. Trailing fields are dropped until the whole fits. */
bool boot_check(const struct boot_format *format, struct answers answers, struct error *error);
void boot_render(const struct boot_format *format, struct answers answers, struct text *text);
void boot_explain(const struct boot_format *format, const struct answer *answer, string_vec *lines);
/* What that renders; none if the check fails. */
probe_vec boot_probes(const struct boot_format *format, struct answers answers);
/* Whether boot is the only time at which one of the sites can be probed. */
bool has_boot_only_site(const struct answer *answer);
