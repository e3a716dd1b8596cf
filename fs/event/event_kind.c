#include "fs/event/event_kind.h"

#include "fs/event/slots.h"

enum {
	PATH_SLOTS = 256
};

static const char *kernel_return_losses(const struct answer *answer)
{
	return slots_warning(answer->target, asked_slots(answer, PROBE_RETURN), answer->arena);
}

static const char *program_return_losses(const struct answer *answer)
{
	(void)answer;
	return "returns are missed in a thread that is inside 64 calls with return probes at once, "
	       "as in deep recursion";
}

static const struct event_kind kinds[] = {
	{PROBE_INSTRUCTION, .letter = 'p', .boot_suffix = "", .fires_last_defined_first = true},
	{PROBE_RETURN, .letter = 'r', .boot_suffix = "%return", .has_slots = true,
	 .fires_last_defined_first = true, .losses = kernel_return_losses},
	{PROBE_INSTRUCTION, .is_in_program = true, .letter = 'p'},
	{PROBE_RETURN, .is_in_program = true, .letter = 'r', .losses = program_return_losses},
};

const struct event_kind *event_kind_of(const struct answer *answer, enum probe_kind probe)
{
	bool is_in_program = answer->target->image->kind == IMAGE_PROGRAM;
	const struct event_kind *kind = kinds;

	while (kind->probe != probe || kind->is_in_program != is_in_program)
		kind++;
	return kind;
}

enum probe_kind strictest_kind(const struct answer *answer)
{
	vec_each(site, &answer->point->sites) {
		if (site->kind == PROBE_RETURN && site_is_given_at_boot(site))
			return PROBE_RETURN;
	}
	return answer->point->kind;
}

uint32_t asked_slots(const struct answer *answer, enum probe_kind probe)
{
	uint32_t slots = answer->query->maxactive ?: answer->target->maxactive;

	/* A call whose return is missed has no result and no origin. */
	if (!slots && answer->query->request.kind == POINT_PATH &&
	    answer->target->abilities->return_slots)
		slots = PATH_SLOTS;
	return event_kind_of(answer, probe)->has_slots ? slots : 0;
}
