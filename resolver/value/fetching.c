#include "resolver/value/fetching.h"

#include <inttypes.h>

/* An interrupt may overwrite what is beyond the stack pointer, and so does a kprobe's trap. */
static bool is_beyond_stack(const struct vantage *vantage, const struct value *value)
{
	const struct image *image = vantage->image;

	if (!value->depth || value->number != image->arch->stack_pointer)
		return false;
	int64_t offset = value->loads[0].offset;

	return (image->arch->stack_grows_up ? offset >= 0 : offset < 0) &&
	       (image->kind != IMAGE_PROGRAM || vantage_is_at_routine_entry(vantage));
}

/* The frame's rules are exact, so the stack pointer is not in doubt. */
static bool is_unsettled(const struct vantage *vantage, uint64_t dwarf_register)
{
	return vantage->body && dwarf_register < 64 &&
	       dwarf_register != vantage->image->arch->stack_pointer &&
	       (set_in_delay_slot(vantage->body, vantage->address) >> dwarf_register & 1) &&
	       vantage->spot->kind != SPOT_RETURN && !vantage_is_at_routine_entry(vantage);
}

static bool fetch_register(const struct vantage *vantage, const struct value *value,
			   struct fetch *fetch)
{
	*fetch = (struct fetch){.base = FETCH_REGISTER,
				.name = arch_register_name(vantage->image->arch, value->number)};
	if (!fetch->name)
		return vantage_fail(
			vantage, "it is in DWARF register %" PRIu64 ", which a probe cannot read",
			value->number);
	if (is_beyond_stack(vantage, value))
		return vantage_fail(vantage, "its slot is not on the stack at this instruction");
	return !is_unsettled(vantage, value->number) ||
	       vantage_fail(vantage, "its register is set in the delay slot of this jump");
}

static bool fetch_base(const struct vantage *vantage, const struct value *value,
		       struct fetch *fetch)
{
	switch (value->base) {
	case BASE_CONSTANT:
		*fetch = (struct fetch){.base = FETCH_SIGNED, .number = (int64_t)value->number};
		if (value->depth)
			return vantage_fail(
				vantage,
				value->number < 4096
					? "the pointer is null here"
					: "it is at a fixed address, which may not be mapped");
		return rules_abilities(vantage->rules)->immediates ||
		       vantage_fail(vantage,
				    "it is the constant %" PRId64
				    ", and this kernel takes no constants",
				    fetch->number);
	case BASE_REGISTER:
		return fetch_register(vantage, value, fetch);
	case BASE_STATIC:
		if (!value->depth)
			return vantage_fail(
				vantage,
				"it is the address of a static object, which a probe cannot take");
		return rules_data_fetch(value->rules,
					value->number + (uint64_t)value->loads[0].offset,
					vantage->probed, fetch, vantage->scratch, vantage->error);
	case BASE_FETCH:
		break;
	}
	*fetch = *value->start;
	return true;
}

bool value_to_fetch(const struct vantage *vantage, const struct value *value, struct fetch *fetch)
{
	/* All of a program's memory is the user's. */
	bool is_kernel = vantage->image->kind != IMAGE_PROGRAM;
	/* A static's base includes its first load. */
	size_t first = value->base == BASE_STATIC;

	if (value->addend)
		return vantage_fail(vantage, "it is known only as another value plus a constant, "
					     "and a probe cannot add");
	if (value->depth && !vantage_check_memory(vantage))
		return false;
	for (size_t i = first; i < value->depth; i++) {
		if (value->loads[i].is_user && is_kernel &&
		    !rules_abilities(vantage->rules)->user_memory)
			return vantage_fail(vantage, "this kernel has no fetch for user memory");
	}
	if (!fetch_base(vantage, value, fetch))
		return false;
	size_t depth = fetch->depth + value->depth - first;
	struct load *loads = depth ? arena_alloc(vantage->arena, depth, sizeof(*loads)) : NULL;

	for (size_t i = 0; i < depth; i++) {
		loads[i] =
			i < fetch->depth ? fetch->loads[i] : value->loads[first + i - fetch->depth];
		loads[i].is_user &= is_kernel;
	}
	fetch->loads = loads;
	fetch->depth = (uint8_t)depth;
	return true;
}
