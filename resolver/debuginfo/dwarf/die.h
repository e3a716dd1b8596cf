/* Debugging information entries and their attributes. What cannot be read is simply absent. */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

struct die {
	const struct unit *unit;
	const struct abbrev *abbrev; /* NULL: no entry */
	uint32_t offset;	     /* in the unit */
	uint32_t values;	     /* offset of its first attribute's value */
};

struct attribute {
	struct die owner;
	uint16_t name;
	uint16_t form;
	uint64_t number;
	struct bytes block; /* of a block, an expression or an inline string */
};

#define die_each_child(child, parent)                                  \
	for (struct die child = die_first_child(parent); child.abbrev; \
	     child = die_next_sibling(child))

static inline uint16_t die_tag(struct die die)
{
	return die.abbrev ? die.abbrev->tag : 0;
}

static inline bool die_same(struct die left, struct die right)
{
	return left.unit == right.unit && left.offset == right.offset;
}

struct die die_at(const struct unit *unit, uint64_t offset);

struct die unit_root(const struct unit *unit);
struct die die_first_child(struct die die);
struct die die_next_sibling(struct die die);
/* The offset after its attributes, and after its children too. Past the unit, if it is damaged. */
uint64_t die_values_end(struct die die);
uint64_t die_subtree_end(struct die die);

/* Reads one value of `attribute->form`. */
void form_read(const struct unit *unit, struct cursor *cursor, struct attribute *attribute);
const char *attribute_string(const struct attribute *attribute);
bool attribute_address(const struct attribute *attribute, uint64_t *address);
bool attribute_is_block(const struct attribute *attribute);
bool unit_indexed_address(const struct unit *unit, uint64_t index, uint64_t *address);

/* The entry's own attributes. */
bool die_attribute(struct die die, uint16_t name, struct attribute *attribute);
bool die_has(struct die die, uint16_t name);
uint64_t die_number(struct die die, uint16_t name, uint64_t otherwise);
const char *die_string(struct die die, uint16_t name);
bool die_address(struct die die, uint16_t name, uint64_t *address);
/* The first that has one of two names. */
bool die_either_attribute(struct die die, uint16_t one, uint16_t other,
			  struct attribute *attribute);

static inline struct debug_ref die_ref(struct die die)
{
	return die.abbrev ? (struct debug_ref){&die.unit->common, die.offset, 0}
			  : (struct debug_ref){0};
}

static inline struct die die_of(struct debug_ref ref)
{
	return die_at(unit_from(ref.unit), ref.offset);
}
