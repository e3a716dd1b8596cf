#include "fs/event/event_kind.h"

#include "fs/event/slots.h"

static const char *kernel_return_losses(const struct answer *answer)
{
	return slots_warning(answer->target, asked_slots(answer), answer->arena);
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

const struct event_kind *event_kind_of(const struct answer *answer)
{
	bool is_in_program = answer->target->image->kind == IMAGE_PROGRAM;
	const struct event_kind *kind = kinds;

	while (kind->probe != answer->point->kind || kind->is_in_program != is_in_program)
		kind++;
	return kind;
}

uint32_t asked_slots(const struct answer *answer)
{
	return event_kind_of(answer)->has_slots
		       ? answer->query->maxactive ?: answer->target->maxactive
		       : 0;
}
