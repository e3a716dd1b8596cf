#include "resolver/debuginfo/dwarf/die.h"

#include "resolver/debuginfo/dwarf/abbrev.h"

static const uint64_t BEYOND_UNIT = UINT64_MAX;

struct die die_at(const struct unit *unit, uint64_t offset)
{
	struct cursor cursor = cursor_at(unit->bytes, offset, unit->big_endian);
	uint64_t code = cursor_uleb(&cursor);

	if (!code || cursor.overrun)
		return (struct die){0};
	return (struct die){unit, abbrev_find(unit, code), (uint32_t)offset,
			    (uint32_t)(cursor.at - unit->bytes.data)};
}

struct die unit_root(const struct unit *unit)
{
	return die_at(unit, unit->root);
}

static void read_variable_form(struct cursor *cursor, struct attribute *attribute)
{
	switch (attribute->form) {
	case DW_FORM_string:
		attribute->block.data = (const uint8_t *)cursor_string(cursor);
		break;
	case DW_FORM_sdata:
		attribute->number = (uint64_t)cursor_sleb(cursor);
		break;
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		attribute->number = cursor_uleb(cursor);
		break;
	case FORM_LLVM_ADDRX_OFFSET:
		attribute->number = cursor_uleb(cursor) << 32;
		attribute->number |= cursor_uint(cursor, 4);
		break;
	case DW_FORM_exprloc:
	case DW_FORM_block:
		attribute->block = cursor_take(cursor, cursor_uleb(cursor));
		break;
	case DW_FORM_block1:
		attribute->block = cursor_take(cursor, cursor_u8(cursor));
		break;
	case DW_FORM_block2:
		attribute->block = cursor_take(cursor, cursor_uint(cursor, 2));
		break;
	case DW_FORM_block4:
		attribute->block = cursor_take(cursor, cursor_uint(cursor, 4));
		break;
	case DW_FORM_data16:
		attribute->block = cursor_take(cursor, 16);
		break;
	default:
		cursor_fail(cursor);
	}
}

void form_read(const struct unit *unit, struct cursor *cursor, struct attribute *attribute)
{
	if (attribute->form == DW_FORM_indirect)
		attribute->form = (uint16_t)cursor_uleb(cursor);
	uint8_t size = form_size(unit, attribute->form);

	attribute->block = (struct bytes){0};
	attribute->number = attribute->form == DW_FORM_flag_present;
	if (size == VARIABLE_SIZE)
		read_variable_form(cursor, attribute);
	else if (size)
		attribute->number = cursor_uint(cursor, size);
}

/*
 * Walks the attributes to the first that has one of two names, and leaves `values` after it.
 * Name 0 is never found, so that walks to the end.
 */
static inline bool seek(struct die die, uint16_t wanted, uint16_t other, struct cursor *values,
			struct attribute *attribute)
{
	const struct unit *unit = die.unit;
	struct bytes table = unit->file->abbrev;
	struct cursor specs = {.at = die.abbrev->specs, .end = table.data + table.size};

	*values = cursor_at(unit->bytes, die.values, unit->big_endian);
	for (uint64_t name; (name = cursor_uleb(&specs));) {
		uint64_t form = cursor_uleb(&specs);
		int64_t constant = form == DW_FORM_implicit_const ? cursor_sleb(&specs) : 0;
		uint8_t size = form_size(unit, form);
		bool is_wanted = name == wanted || name == other;

		if (!is_wanted && size != VARIABLE_SIZE) {
			cursor_take(values, size);
			continue;
		}
		attribute->form = (uint16_t)form;
		form_read(unit, values, attribute);
		if (is_wanted) {
			attribute->owner = die;
			attribute->name = (uint16_t)name;
			attribute->number += (uint64_t)constant;
			return !values->overrun;
		}
	}
	return false;
}

bool die_attribute(struct die die, uint16_t name, struct attribute *attribute)
{
	struct cursor values;

	return die.abbrev && die.abbrev->name_bits & attribute_bit(name) &&
	       seek(die, name, name, &values, attribute);
}

bool die_either_attribute(struct die die, uint16_t one, uint16_t other, struct attribute *attribute)
{
	struct cursor values;

	return die.abbrev && die.abbrev->name_bits & (attribute_bit(one) | attribute_bit(other)) &&
	       seek(die, one, other, &values, attribute);
}

uint64_t die_values_end(struct die die)
{
	struct attribute ignored;
	struct cursor values;

	if (die.abbrev->fixed_size != VARIABLE_SIZE)
		return (uint64_t)die.values + die.abbrev->fixed_size;
	seek(die, 0, 0, &values, &ignored);
	return values.overrun ? BEYOND_UNIT : (uint64_t)(values.at - die.unit->bytes.data);
}

/* Where DW_AT_sibling leads, if that is forward; else 0. */
static uint64_t sibling_offset(struct die die)
{
	uint64_t offset;

	if (die.abbrev->sibling_at != VARIABLE_SIZE) {
		struct cursor cursor =
			cursor_at(die.unit->bytes, (uint64_t)die.values + die.abbrev->sibling_at,
				  die.unit->big_endian);

		offset = cursor_uint(&cursor, 4);
	} else {
		struct attribute sibling;

		offset = die_attribute(die, DW_AT_sibling, &sibling) &&
					 sibling.form >= DW_FORM_ref1 &&
					 sibling.form <= DW_FORM_ref_udata
				 ? sibling.number
				 : 0;
	}
	return offset > die.offset ? offset : 0;
}

uint64_t die_subtree_end(struct die die)
{
	const struct unit *unit = die.unit;
	size_t depth = 0;

	for (;;) {
		uint64_t next = die.abbrev->has_children ? sibling_offset(die) : 0;

		if (!next) {
			next = die_values_end(die);
			depth += die.abbrev->has_children;
		}
		while (depth && next < unit->bytes.size && !unit->bytes.data[next]) {
			next++;
			depth--;
		}
		if (!depth)
			return next;
		die = die_at(unit, next);
		if (!die.abbrev)
			return BEYOND_UNIT;
	}
}

struct die die_first_child(struct die die)
{
	if (!die.abbrev || !die.abbrev->has_children)
		return (struct die){0};
	return die_at(die.unit, die_values_end(die));
}

struct die die_next_sibling(struct die die)
{
	return die_at(die.unit, die_subtree_end(die));
}

static const char *string_at(struct bytes table, uint64_t offset)
{
	struct cursor cursor = cursor_at(table, offset, false);

	return cursor_string(&cursor);
}

static bool table_entry(const struct unit *unit, struct bytes table, uint64_t base, uint64_t index,
			uint8_t size, uint64_t *entry)
{
	struct cursor cursor = cursor_at(table, base + index * size, unit->big_endian);

	*entry = cursor_uint(&cursor, size);
	return !cursor.overrun;
}

const char *attribute_string(const struct attribute *attribute)
{
	const struct unit *unit = attribute->owner.unit;
	uint64_t offset;

	switch (attribute->form) {
	case DW_FORM_string:
		return (const char *)attribute->block.data;
	case DW_FORM_strp:
		return string_at(unit->file->str, attribute->number);
	case DW_FORM_line_strp:
		return string_at(unit->home->line_str, attribute->number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return string_at(unit->dwarf->shared.str, attribute->number);
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		if (!table_entry(unit, unit->file->str_offsets, unit->str_offsets_base,
				 attribute->number, unit->offset_size, &offset))
			return NULL;
		return string_at(unit->file->str, offset);
	default:
		return NULL;
	}
}

bool unit_indexed_address(const struct unit *unit, uint64_t index, uint64_t *address)
{
	return table_entry(unit, unit->home->addr, unit->addr_base, index, unit->address_size,
			   address);
}

/* What clang writes in place of that form, if asked to: the same sum as an expression. */
static bool summed_address(const struct attribute *attribute, uint64_t *address)
{
	const struct unit *unit = attribute->owner.unit;
	struct cursor sum = cursor_at(attribute->block, 0, unit->big_endian);

	if (cursor_u8(&sum) != DW_OP_addrx ||
	    !unit_indexed_address(unit, cursor_uleb(&sum), address))
		return false;
	if (!cursor_left(&sum))
		return true;
	if (cursor_u8(&sum) != DW_OP_const4u)
		return false;
	*address += cursor_uint(&sum, 4);
	return cursor_u8(&sum) == DW_OP_plus && !cursor_left(&sum);
}

bool attribute_address(const struct attribute *attribute, uint64_t *address)
{
	switch (attribute->form) {
	case DW_FORM_addr:
		*address = attribute->number;
		return true;
	case DW_FORM_addrx:
	case DW_FORM_addrx1:
	case DW_FORM_addrx2:
	case DW_FORM_addrx3:
	case DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		return unit_indexed_address(attribute->owner.unit, attribute->number, address);
	case FORM_LLVM_ADDRX_OFFSET:
		if (!unit_indexed_address(attribute->owner.unit, attribute->number >> 32, address))
			return false;
		*address += (uint32_t)attribute->number;
		return true;
	case DW_FORM_exprloc:
		return summed_address(attribute, address);
	default:
		return false;
	}
}

bool attribute_is_block(const struct attribute *attribute)
{
	return attribute->block.data && attribute->form != DW_FORM_string;
}

bool die_has(struct die die, uint16_t name)
{
	struct attribute attribute;

	return die_attribute(die, name, &attribute);
}

uint64_t die_number(struct die die, uint16_t name, uint64_t otherwise)
{
	struct attribute attribute;

	return die_attribute(die, name, &attribute) ? attribute.number : otherwise;
}

const char *die_string(struct die die, uint16_t name)
{
	struct attribute attribute;

	return die_attribute(die, name, &attribute) ? attribute_string(&attribute) : NULL;
}

bool die_address(struct die die, uint16_t name, uint64_t *address)
{
	struct attribute attribute;

	return die_attribute(die, name, &attribute) && attribute_address(&attribute, address);
}
