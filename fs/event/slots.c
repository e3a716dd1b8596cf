#include "fs/event/slots.h"

const char *why_no_maxactive(const struct target *target)
{
	if (target->image->kind == IMAGE_PROGRAM)
		return "a program's return probes have no slots, and so take no maxactive";
	return target->abilities->return_slots
		       ? NULL
		       : "this kernel takes no maxactive, which came with Linux 4.12";
}

uint32_t asked_slots(const struct answer *answer)
{
	return answer->point->is_return ? answer->query->maxactive ?: answer->target->maxactive : 0;
}

const char *missed_returns_warning(const struct answer *answer)
{
	uint32_t asked = asked_slots(answer);
	const char *cure = why_no_maxactive(answer->target);

	if (answer->target->image->kind == IMAGE_PROGRAM)
		return "returns are missed in a thread that is inside 64 calls with return probes "
		       "at once, as in deep recursion";
	if (!cure && asked == MAX_RETURN_SLOTS)
		cure = "the kernel gives no more";
	else if (!cure)
		cure = arena_printf(answer->arena, "kprobe,maxactive=N asks for up to %d",
				    MAX_RETURN_SLOTS);
	return arena_printf(answer->arena,
			    "returns are missed, and counted in kprobe_profile, when more calls "
			    "are in progress "
			    "at once than the probe has slots (%s); %s",
			    asked ? arena_printf(answer->arena, "%u", asked)
				  : "by default 1 or 2 for each CPU, or 10",
			    cure);
}
