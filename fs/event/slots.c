#include "fs/event/slots.h"

#include <errno.h>

bool slots_check(const struct target *target, struct error *error)
{
	if (target->image->kind == IMAGE_PROGRAM)
		return error_fail(
			error, ENOENT,
			"a program's return probes have no slots, and so take no maxactive");
	return target->abilities->return_slots ||
	       error_fail(error, ENOENT,
			  "this kernel takes no maxactive, which came with Linux 4.12");
}

const char *slots_warning(const struct target *target, uint32_t asked, struct arena *arena)
{
	struct error error;
	const char *cure = error.text;

	if (slots_check(target, &error))
		cure = asked == MAX_RETURN_SLOTS
			       ? "the kernel gives no more"
			       : arena_printf(arena, "kprobe,maxactive=N asks for up to %d",
					      MAX_RETURN_SLOTS);
	return arena_printf(arena,
			    "returns are missed, and counted in kprobe_profile, when more calls "
			    "are in progress at once than the probe has slots (%s); %s",
			    asked ? arena_printf(arena, "%u", asked)
				  : "by default 1 or 2 for each CPU, or 10",
			    cure);
}
