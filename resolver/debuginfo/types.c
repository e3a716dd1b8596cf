#include "resolver/debuginfo/types.h"

/* They end cycles, and are far above what programs have. */
enum {
	MAX_TYPE_DEPTH = 32,
	MAX_MEMBERS = 1 << 14
};

static bool is_alias(uint16_t tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static enum type_kind kind_of_encoding(uint64_t encoding)
{
	switch (encoding) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return TYPE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_boolean:
	case DW_ATE_UTF:
		return TYPE_UNSIGNED;
	case DW_ATE_float:
	case DW_ATE_complex_float:
	case DW_ATE_decimal_float:
		return TYPE_FLOAT;
	default:
		return TYPE_UNKNOWN;
	}
}

/* For old DWARF, which does not say what an enum is stored as. */
static enum type_kind kind_of_enumerators(struct die enumeration)
{
	struct attribute value;

	die_each_child(enumerator, enumeration) {
		if (die_attribute(enumerator, DW_AT_const_value, &value) &&
		    value.form == DW_FORM_sdata && (int64_t)value.number < 0)
			return TYPE_SIGNED;
	}
	return TYPE_UNSIGNED;
}

uint64_t subrange_length(struct die subrange)
{
	struct attribute bound;
	bool is_count = die_attribute(subrange, DW_AT_count, &bound);

	if (!is_count && !die_attribute(subrange, DW_AT_upper_bound, &bound))
		return 0;
	/* The bound of a variable-length array is an expression or a variable. */
	if (attribute_is_block(&bound) || die_reference(subrange, bound.name).abbrev)
		return 0;
	return bound.number + !is_count;
}

static struct type describe(struct die declared, uint32_t dimension, size_t depth);

static void describe_array(struct type *type, size_t depth)
{
	uint32_t dimension = 0;

	type->kind = TYPE_ARRAY;
	type->size = describe(die_type(type->plain), 0, depth + 1).size;
	die_each_child(subrange, type->plain) {
		if (dimension == type->dimension)
			type->length = subrange_length(subrange);
		if (dimension++ >= type->dimension)
			type->size *= subrange_length(subrange);
	}
}

static struct type describe(struct die declared, uint32_t dimension, size_t depth)
{
	struct type type = {.declared = declared, .plain = declared, .dimension = dimension};

	for (; is_alias(die_tag(type.plain)) && depth < MAX_TYPE_DEPTH; depth++) {
		if (!die_has(type.plain, DW_AT_type)) {
			type.kind = TYPE_VOID;
			return type;
		}
		type.plain = die_type(type.plain);
	}
	if (depth >= MAX_TYPE_DEPTH)
		return type;
	if (die_has(type.plain, DW_AT_signature))
		type.plain = die_reference(type.plain, DW_AT_signature);
	type.size = die_number(type.plain, DW_AT_byte_size, 0);
	type.is_incomplete = die_has(type.plain, DW_AT_declaration);

	switch (die_tag(type.plain)) {
	case DW_TAG_base_type:
		type.kind = kind_of_encoding(die_number(type.plain, DW_AT_encoding, 0));
		break;
	case DW_TAG_enumeration_type:
		type.kind = die_has(type.plain, DW_AT_type)
				    ? describe(die_type(type.plain), 0, depth + 1).kind
				    : kind_of_enumerators(type.plain);
		if (!type_is_scalar(&type))
			type.kind = TYPE_UNKNOWN;
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type.kind = TYPE_POINTER;
		type.size = type.plain.unit->address_size;
		break;
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_class_type:
		type.kind = TYPE_RECORD;
		break;
	case DW_TAG_array_type:
		describe_array(&type, depth);
		break;
	case DW_TAG_subroutine_type:
		type.kind = TYPE_FUNCTION;
		break;
	default:
		break;
	}
	return type;
}

struct type type_from(struct die type)
{
	return describe(type, 0, 0);
}

struct type type_of(struct die typed)
{
	struct attribute attribute;

	if (!die_inherited(typed, DW_AT_type, &attribute))
		return (struct type){.kind = TYPE_VOID};
	return type_from(die_type(typed));
}

struct type type_pointer_to(struct die target)
{
	return (struct type){
		.kind = TYPE_POINTER,
		.declared = target,
		.size = target.unit->address_size,
		.is_cast = true,
	};
}

struct type type_target(const struct type *type)
{
	uint32_t dimensions = 0;

	if (type->is_cast)
		return type_from(type->declared);
	if (type->kind == TYPE_ARRAY) {
		die_each_child(subrange, type->plain)
			dimensions++;
	}
	if (type->dimension + 1 < dimensions)
		return describe(type->plain, type->dimension + 1, 0);
	return type_of(type->plain);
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

static bool read_member(struct die die, struct member *member)
{
	struct attribute from_top;
	uint64_t offset;

	if (die_tag(die) != DW_TAG_member || !member_byte_offset(die, &offset))
		return false;
	*member = (struct member){
		.name = die_name(die),
		.type = type_of(die),
		.bit_offset = 8 * offset + die_number(die, DW_AT_data_bit_offset, 0),
		.bit_size = die_number(die, DW_AT_bit_size, 0),
	};
	/* Before DWARF 5, a bitfield was counted from the top bit of a container. */
	if (die_attribute(die, DW_AT_bit_offset, &from_top)) {
		uint64_t container = 8 * die_number(die, DW_AT_byte_size, member->type.size);

		member->bit_offset += die.unit->big_endian
					      ? from_top.number
					      : container - from_top.number - member->bit_size;
	}
	return true;
}

struct collection {
	member_vec members;
	size_t visited;
	struct arena *arena;
};

static void collect_members(struct collection *collection, struct die record, uint64_t bit_offset,
			    size_t depth)
{
	struct member member;

	die_each_child(die, record) {
		if (collection->visited++ >= MAX_MEMBERS)
			return;
		if (!read_member(die, &member))
			continue;
		member.bit_offset += bit_offset;
		if (member.name)
			vec_push(collection->arena, &collection->members, member);
		else if (member.type.kind == TYPE_RECORD && depth < MAX_TYPE_DEPTH)
			collect_members(collection, member.type.plain, member.bit_offset,
					depth + 1);
	}
}

member_vec type_members(const struct type *type, struct arena *arena)
{
	struct collection collection = {.arena = arena};

	collect_members(&collection, type->plain, 0, 0);
	return collection.members;
}
