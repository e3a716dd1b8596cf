/* `limits`: a name and a number on each line, for `apply` to join points for one boot by. */
#include "fs/event/boot_plan.h"
#include "fs/pages/pages.h"

void add_limits(const struct target *target, struct text *text)
{
	struct boot_limits limits = boot_limits_of(target);

	text_printf(text,
		    "command_line %zu\nbootconfig_size %d\nbootconfig_nodes %zu\nbootconfig_name "
		    "%d\nbootconfig_probe %d\n",
		    limits.command_line_size - 1, BOOTCONFIG_SIZE_LIMIT, limits.bootconfig_nodes,
		    BOOTCONFIG_NAME_LIMIT, BOOTCONFIG_PROBE_LIMIT);
}
