#include "resolver/debuginfo/dwarf/qualifying.h"

#include "resolver/debuginfo/dwarf/references.h"

/* They end cycles, and are far above what programs have. */
enum {
	MAX_SCOPES = 32,
	MAX_DECLARATIONS = 8,
};

const char *dwarf_linkage_name(struct debug_ref ref)
{
	struct attribute name;

	if (die_inherited(die_of(ref), DW_AT_linkage_name, &name) ||
	    die_inherited(die_of(ref), DW_AT_MIPS_linkage_name, &name))
		return attribute_string(&name);
	return NULL;
}

/* A definition may stand anywhere. It is the declaration that is inside its class or namespace. */
static struct die first_declaration(struct die die)
{
	struct attribute link;

	for (size_t i = 0; i < MAX_DECLARATIONS; i++) {
		if (!die_either_attribute(die, DW_AT_abstract_origin, DW_AT_specification, &link) ||
		    !attribute_reference(&link).abbrev)
			break;
		die = attribute_reference(&link);
	}
	return die;
}

/* No entry, at the top of a unit. Entries have no link upwards, so this comes down from there. */
static struct die parent_of(struct die die)
{
	struct die parent = {0};
	struct die holder = unit_root(die.unit);

	for (size_t depth = 0; depth < MAX_SCOPES && holder.abbrev; depth++) {
		struct die last = {0};

		die_each_child(child, holder) {
			if (child.offset == die.offset)
				return parent;
			if (child.offset > die.offset)
				break;
			last = child;
		}
		holder = last;
		if (die_tag(holder) != DW_TAG_lexical_block)
			parent = holder;
	}
	return (struct die){0};
}

static const char *own_name(struct die die)
{
	return die_name(die)
		       ?: die_tag(die) == DW_TAG_namespace ? "(anonymous namespace)"
							   : "{unnamed}";
}

const char *dwarf_qualified_name(struct debug_ref ref, struct arena *arena)
{
	struct die die = die_of(ref);
	const char *name = own_name(die);

	for (size_t depth = 0; depth < MAX_SCOPES && die.abbrev; depth++) {
		die = parent_of(first_declaration(die));
		if (die.abbrev)
			name = arena_printf(arena, "%s::%s", own_name(die), name);
	}
	return name;
}
