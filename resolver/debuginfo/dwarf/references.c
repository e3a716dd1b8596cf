#include "resolver/debuginfo/dwarf/references.h"

#include "resolver/debuginfo/dwarf/units.h"

/* Ends cycles. Compilers chain three at most. */
enum {
	MAX_ORIGINS = 8
};

static struct die die_in_file(const struct dwarf_file *file, uint64_t offset)
{
	const struct unit *unit = unit_holding(file, offset);

	if (!unit || unit->file->is_split)
		return (struct die){0};
	return die_at(unit, offset - (uint64_t)(unit->extent.data - file->info.data));
}

struct die die_at_section_offset(const struct unit *from, uint64_t offset)
{
	if (from->file->is_split)
		return die_at(from, offset - (uint64_t)(from->bytes.data - from->file->info.data));
	return die_in_file(from->file, offset);
}

static struct die type_with_signature(const struct unit *from, uint64_t signature)
{
	const struct unit *unit = unit_of_type(from, signature);

	return unit ? die_at(unit, unit->type_offset) : (struct die){0};
}

struct die attribute_reference(const struct attribute *attribute)
{
	const struct unit *unit = attribute->owner.unit;

	switch (attribute->form) {
	case DW_FORM_ref1:
	case DW_FORM_ref2:
	case DW_FORM_ref4:
	case DW_FORM_ref8:
	case DW_FORM_ref_udata:
		return die_at(unit, attribute->number);
	case DW_FORM_ref_addr:
		return die_at_section_offset(unit, attribute->number);
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		return die_in_file(&unit->dwarf->shared, attribute->number);
	case DW_FORM_ref_sig8:
		return type_with_signature(unit, attribute->number);
	default:
		return (struct die){0};
	}
}

struct die die_reference(struct die die, uint16_t name)
{
	struct attribute attribute;

	return die_attribute(die, name, &attribute) ? attribute_reference(&attribute)
						    : (struct die){0};
}

struct die die_past_stub(struct die type)
{
	struct attribute signature;

	return die_attribute(type, DW_AT_signature, &signature) ? attribute_reference(&signature)
								: type;
}

bool die_inherited(struct die die, uint16_t name, struct attribute *attribute)
{
	for (size_t hops = 0; die.abbrev && hops < MAX_ORIGINS; hops++) {
		if (die_attribute(die, name, attribute))
			return true;
		if (!die_either_attribute(die, DW_AT_abstract_origin, DW_AT_specification,
					  attribute))
			break;
		die = attribute_reference(attribute);
	}
	return false;
}

uint64_t die_inherited_number(struct die die, uint16_t name, uint64_t otherwise)
{
	struct attribute attribute;

	return die_inherited(die, name, &attribute) ? attribute.number : otherwise;
}

const char *die_name(struct die die)
{
	struct attribute attribute;
	bool is_named = die_inherited(die, DW_AT_name, &attribute) ||
			die_inherited(die_reference(die, DW_AT_signature), DW_AT_name, &attribute);
	const char *name = is_named ? attribute_string(&attribute) : NULL;

	return name && *name ? name : NULL;
}

struct die die_origin(struct die die)
{
	for (size_t hops = 0; hops < MAX_ORIGINS; hops++) {
		struct die origin = die_reference(die, DW_AT_abstract_origin);

		if (!origin.abbrev)
			break;
		die = origin;
	}
	return die;
}
