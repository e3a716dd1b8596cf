#include "resolver/debuginfo/dwarf/type_links.h"

#include "resolver/debuginfo/dwarf/references.h"
#include "resolver/debuginfo/types.h"

static const enum type_tag tags[] = {
	[DW_TAG_enumeration_type] = TAG_ENUM,
	[DW_TAG_structure_type] = TAG_STRUCT,
	[DW_TAG_union_type] = TAG_UNION,
	[DW_TAG_class_type] = TAG_CLASS,
	[DW_TAG_pointer_type] = TAG_POINTER,
	[DW_TAG_reference_type] = TAG_POINTER,
	[DW_TAG_rvalue_reference_type] = TAG_POINTER,
	[DW_TAG_array_type] = TAG_ARRAY,
	[DW_TAG_subroutine_type] = TAG_FUNCTION,
	[DW_TAG_typedef] = TAG_TYPEDEF,
	[DW_TAG_const_type] = TAG_CONST,
	[DW_TAG_volatile_type] = TAG_VOLATILE,
	[DW_TAG_restrict_type] = TAG_RESTRICT,
	[DW_TAG_atomic_type] = TAG_ATOMIC,
};

static const enum type_tag encodings[] = {
	[DW_ATE_signed] = TAG_SIGNED,
	[DW_ATE_signed_char] = TAG_SIGNED,
	[DW_ATE_unsigned] = TAG_UNSIGNED,
	[DW_ATE_unsigned_char] = TAG_UNSIGNED,
	[DW_ATE_boolean] = TAG_UNSIGNED,
	[DW_ATE_UTF] = TAG_UNSIGNED,
	[DW_ATE_float] = TAG_FLOAT,
	[DW_ATE_complex_float] = TAG_ODD_FLOAT,
	[DW_ATE_decimal_float] = TAG_ODD_FLOAT,
};

static enum type_tag tag_of(struct die die)
{
	uint64_t tag = die_tag(die);

	if (tag != DW_TAG_base_type)
		return tag < COUNT_OF(tags) && tags[tag] ? tags[tag] : TAG_OTHER;
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);

	return encoding < COUNT_OF(encodings) && encodings[encoding] ? encodings[encoding]
								     : TAG_OTHER;
}

/* A type that cannot be followed must not pass for void. */
static struct debug_ref target_of(struct die typed)
{
	struct attribute attribute;

	if (!die_inherited(typed, DW_AT_type, &attribute))
		return (struct debug_ref){0};
	struct die target = attribute_reference(&attribute);

	return target.abbrev ? die_ref(target)
			     : (struct debug_ref){&typed.unit->common, UINT32_MAX, 0};
}

struct debug_ref dwarf_type_of(struct debug_ref typed)
{
	return target_of(die_of(typed));
}

static bool is_negative(const struct attribute *value)
{
	return (value->form == DW_FORM_sdata || value->form == DW_FORM_implicit_const) &&
	       (int64_t)value->number < 0;
}

/* For old DWARF, which does not say what an enum is stored as. */
static bool has_negatives(struct die enumeration)
{
	struct attribute value;

	die_each_child(enumerator, enumeration) {
		if (die_attribute(enumerator, DW_AT_const_value, &value) && is_negative(&value))
			return true;
	}
	return false;
}

static uint64_t subrange_length(struct die subrange)
{
	struct attribute bound;
	bool is_count = die_attribute(subrange, DW_AT_count, &bound);

	if (!is_count && !die_attribute(subrange, DW_AT_upper_bound, &bound))
		return 0;
	/* The bound of a variable-length array is an expression or a variable. */
	if (attribute_is_block(&bound) || attribute_reference(&bound).abbrev)
		return 0;
	return bound.number + !is_count;
}

/* One entry has all dimensions of an array. A ref's `part` says which of them it means. */
static void read_dimension(struct die array, struct debug_ref ref, struct type_link *link)
{
	uint32_t dimension = 0;

	die_each_child(subrange, array) {
		if (dimension == ref.part)
			link->length = subrange_length(subrange);
		if (dimension++ > ref.part)
			link->target = (struct debug_ref){ref.unit, ref.offset, ref.part + 1};
	}
}

static struct die definition_of(struct debug_ref type)
{
	return die_past_stub(die_of(type));
}

struct type_link dwarf_type_link(struct debug_ref type)
{
	struct die die = die_of(type);
	struct type_link link = {.tag = die.abbrev ? tag_of(die) : TAG_UNREADABLE};

	if (link.tag >= TAG_ENUM && link.tag <= TAG_CLASS) {
		die = definition_of(type);
		link.tag = tag_of(die);
		link.is_incomplete = die_has(die, DW_AT_declaration);
	}
	if (link.tag == TAG_ENUM || link.tag >= TAG_POINTER)
		link.target = target_of(die);
	if (link.tag < TAG_POINTER)
		link.size = die_number(die, DW_AT_byte_size, 0);
	if (link.tag == TAG_POINTER)
		link.size = die.unit->address_size;
	if (link.tag == TAG_ENUM && !link.target.unit)
		link.has_negatives = has_negatives(die);
	if (link.tag == TAG_ARRAY)
		read_dimension(die, type, &link);
	if (link.tag == TAG_FUNCTION) {
		die_each_child(parameter, die)
			link.is_variadic |= die_tag(parameter) != DW_TAG_formal_parameter;
	}
	return link;
}

static bool member_byte_offset(struct die member, uint64_t *offset)
{
	struct attribute location;

	*offset = 0;
	if (!die_attribute(member, DW_AT_data_member_location, &location))
		return !die_has(member, DW_AT_declaration);
	*offset = location.number;
	if (!attribute_is_block(&location))
		return true;
	/* DWARF 2 had only an expression. */
	struct cursor expression = cursor_at(location.block, 0, false);

	if (cursor_u8(&expression) != DW_OP_plus_uconst)
		return false;
	*offset = cursor_uleb(&expression);
	return !cursor_left(&expression);
}

type_part_vec dwarf_type_parts(struct debug_ref type, struct arena *arena)
{
	type_part_vec parts = {0};
	struct attribute from_top;
	uint64_t offset;

	die_each_child(die, definition_of(type)) {
		if (die_tag(die) == DW_TAG_inheritance) {
			bool is_fixed = member_byte_offset(die, &offset) &&
					!die_number(die, DW_AT_virtuality, 0);

			vec_push(arena, &parts,
				 {.type = target_of(die),
				  .bit_offset = is_fixed ? 8 * offset : 0,
				  .is_base = true,
				  .is_virtual = !is_fixed});
		}
		if ((die_tag(die) != DW_TAG_member && die_tag(die) != DW_TAG_formal_parameter) ||
		    !member_byte_offset(die, &offset))
			continue;
		struct type_part part = {
			.name = die_name(die),
			.type = target_of(die),
			.bit_offset = 8 * offset + die_number(die, DW_AT_data_bit_offset, 0),
			.bit_size = die_number(die, DW_AT_bit_size, 0),
		};

		/* Before DWARF 5, a bitfield was counted from the top bit of a container. */
		if (die_attribute(die, DW_AT_bit_offset, &from_top)) {
			uint64_t container =
				8 * die_number(die, DW_AT_byte_size, type_from(part.type).size);

			part.bit_offset += die.unit->big_endian
						   ? from_top.number
						   : container - from_top.number - part.bit_size;
		}
		vec_push(arena, &parts, part);
	}
	return parts;
}

enumerator_vec dwarf_enumerators(struct debug_ref type, struct arena *arena)
{
	enumerator_vec enumerators = {0};
	struct attribute value;

	die_each_child(die, definition_of(type)) {
		const char *name = die_tag(die) == DW_TAG_enumerator ? die_name(die) : NULL;

		if (name && die_attribute(die, DW_AT_const_value, &value) &&
		    !attribute_is_block(&value))
			vec_push(arena, &enumerators,
				 (struct enumerator){name, value.number, is_negative(&value)});
	}
	return enumerators;
}
