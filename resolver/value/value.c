#include "resolver/value/value.h"

#include <inttypes.h>

#include "resolver/base/text.h"
#include "resolver/value/scrutiny.h"

const char REASON_COMPUTED[] = "it would have to be computed, and a probe can only load";
const char REASON_OPTIMISED_OUT[] = "optimised out here";

const char *value_add(const struct vantage *vantage, struct value *value, int64_t addend)
{
	if (!addend)
		return NULL;
	if (value->width)
		return REASON_COMPUTED;
	if (!value->depth && (value->base == BASE_CONSTANT || value->base == BASE_STATIC))
		value->number = low_bits(value->number + (uint64_t)addend, word_bits(vantage));
	else
		value->addend =
			sign_extend((uint64_t)value->addend + (uint64_t)addend, word_bits(vantage));
	return NULL;
}

const char *value_load(struct value *value, bool is_user)
{
	if (value->width)
		return REASON_COMPUTED;
	if (value->depth == MAX_LOADS)
		return "it is behind more pointers than a probe can follow";
	value->loads[value->depth++] = (struct load){value->addend, is_user};
	value->addend = 0;
	return NULL;
}

struct value value_address(struct value loaded)
{
	loaded.addend = loaded.loads[--loaded.depth].offset;
	loaded.width = loaded.shift = 0;
	return loaded;
}

bool vantage_is_at_host_entry(const struct vantage *vantage)
{
	if (!vantage->body)
		return false;
	uint64_t start = vantage->body->symbol->address;

	return vantage->spot->at.address - start <= body_padding_end(vantage->body) - start;
}

/* An interrupt may overwrite what is beyond the stack pointer, and so does a kprobe's trap. */
static bool is_beyond_stack(const struct vantage *vantage, const struct value *value)
{
	const struct image *image = vantage->resolver->image;

	if (!value->depth || value->number != image->arch->stack_pointer)
		return false;
	int64_t offset = value->loads[0].offset;

	return (image->arch->stack_grows_up ? offset >= 0 : offset < 0) &&
	       (image->kind != IMAGE_PROGRAM || vantage_is_at_host_entry(vantage));
}

/* The frame's rules are exact, so the stack pointer is not in doubt. */
static bool is_unsettled(const struct vantage *vantage, uint64_t dwarf_register)
{
	return vantage->body && dwarf_register < 64 &&
	       dwarf_register != vantage->resolver->image->arch->stack_pointer &&
	       (set_in_delay_slot(vantage->body, vantage->address) >> dwarf_register & 1) &&
	       vantage->spot->kind != SPOT_RETURN && !vantage_is_at_host_entry(vantage);
}

static const char *spell_base(const struct vantage *vantage, const struct value *value,
			      struct text *text)
{
	const char *name;

	switch (value->base) {
	case BASE_CONSTANT:
		if (value->depth)
			return value->number < 4096
				       ? "the pointer is null here"
				       : "it is at a fixed address, which may not be mapped";
		if (!rules_abilities(vantage->resolver->rules)->immediates)
			return arena_printf(vantage->arena,
					    "it is the constant %" PRId64
					    ", and this kernel takes no constants",
					    (int64_t)value->number);
		text_printf(text, "\\%" PRId64, (int64_t)value->number);
		return NULL;
	case BASE_REGISTER:
		name = arch_register_name(vantage->resolver->image->arch, value->number);
		if (!name)
			return arena_printf(vantage->arena,
					    "it is in DWARF register %" PRIu64
					    ", which a probe cannot read",
					    value->number);
		if (is_beyond_stack(vantage, value))
			return "its slot is not on the stack at this instruction";
		if (is_unsettled(vantage, value->number))
			return "its register is set in the delay slot of this jump";
		text_printf(text, "%%%s", name);
		return NULL;
	case BASE_STATIC:
		if (!value->depth)
			return "it is the address of a static object, which a probe cannot take";
		const char *reason = rules_data_fetch(
			value->rules, value->number + (uint64_t)value->loads[0].offset,
			vantage->probed, &name, vantage->arena);

		if (!reason)
			text_add(text, name);
		return reason;
	case BASE_WORD:
		text_add(text, value->word);
		return NULL;
	}
	return REASON_COMPUTED;
}

const char *value_spell(const struct vantage *vantage, const struct value *value,
			const char **fetch)
{
	const struct resolver *resolver = vantage->resolver;
	/* A static's spelling is its first load. */
	size_t first = value->base == BASE_STATIC;
	AUTO_TEXT struct text text = {0};

	if (value->addend)
		return "it is known only as another value plus a constant, and a probe cannot add";
	if (value->depth && scrutinise_memory(vantage))
		return scrutinise_memory(vantage);
	for (size_t i = value->depth; i-- > first;) {
		int64_t offset = value->loads[i].offset;
		bool is_user = value->loads[i].is_user && resolver->image->kind != IMAGE_PROGRAM;

		if (offset < -INT32_MAX || offset > INT32_MAX)
			return "its offset is too large for a probe";
		if (is_user && !rules_abilities(resolver->rules)->user_memory)
			return "this kernel has no fetch for user memory";
		text_printf(&text, "%c%s%" PRId64 "(", offset < 0 ? '-' : '+', is_user ? "u" : "",
			    offset < 0 ? -offset : offset);
	}
	const char *reason = spell_base(vantage, value, &text);

	if (reason)
		return reason;
	text_repeat(&text, ')', value->depth - first);
	*fetch = arena_strdup(vantage->arena, text_string(&text));
	return NULL;
}
