#include "resolver/index/scan.h"

#include "resolver/dwarf/abbrev.h"

enum {
	MAX_NESTING = 512,
	REMEMBERED_ORIGINS = 256
};

struct origin {
	uint32_t offset;
	uint32_t hash;
	const char *name;
};

struct scan {
	const struct unit *unit;
	found_vec *finds;
	/* The same few functions are inlined again and again. */
	struct origin origins[REMEMBERED_ORIGINS];
};

static void name_find(struct scan *scan, struct die die, struct found *found)
{
	struct die origin = die_reference(die, DW_AT_abstract_origin);
	struct origin *known = &scan->origins[origin.offset % REMEMBERED_ORIGINS];
	bool is_near = origin.unit == scan->unit;

	if (is_near && known->offset == origin.offset) {
		found->name = known->name;
		found->hash = known->hash;
		return;
	}
	found->name = die_name(origin.abbrev ? origin : die);
	found->hash = found->name ? name_hash(found->name) : 0;
	if (is_near)
		*known = (struct origin){origin.offset, found->hash, found->name};
}

/* Returns its index among the finds, or NO_INDEX if it is of no use. */
static uint32_t record(struct scan *scan, struct die die, uint32_t parent)
{
	struct found found = {.die = die.offset, .parent = parent, .symbol = NO_INDEX};
	struct moment entry;

	name_find(scan, die, &found);
	if (!found.name)
		return NO_INDEX;
	if (parent == NO_INDEX) {
		if (!die_entry(die, &entry))
			return NO_INDEX;
		found.entry = entry.address;
	}
	vec_push(NULL, scan->finds, found);
	return (uint32_t)scan->finds->count - 1;
}

static bool is_c(const struct unit *unit)
{
	return unit->language == DW_LANG_C89 || unit->language == DW_LANG_C ||
	       unit->language == DW_LANG_C99 || unit->language == DW_LANG_C11;
}

static bool may_hold_code(const struct unit *unit, const struct abbrev *abbrev)
{
	switch (abbrev->tag) {
	case DW_TAG_lexical_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return !is_c(unit);
	default:
		return false;
	}
}

/* Scans from an offset to the end of that list of siblings. Nested functions are put aside. */
static bool scan_level(struct scan *scan, uint64_t offset, u64_vec *nested, bool only_one)
{
	const struct unit *unit = scan->unit;
	uint32_t parents[MAX_NESTING] = {NO_INDEX};
	size_t depth = 0;

	while (offset < unit->bytes.size) {
		uint8_t code = unit->bytes.data[offset];
		struct die die;

		if (!code) {
			if (!depth || (!--depth && only_one))
				return true;
			offset++;
			continue;
		}
		/* Most DIEs are types with a one-byte code, to be skipped at once. */
		if (code < 0x80)
			die = (struct die){unit, abbrev_find(unit, code), (uint32_t)offset,
					   (uint32_t)offset + 1};
		else
			die = die_at(unit, offset);
		if (!die.abbrev || depth + 1 == MAX_NESTING)
			return false;

		const struct abbrev *abbrev = die.abbrev;
		uint32_t parent = parents[depth];
		uint32_t own = NO_INDEX;

		if (abbrev->has_code && abbrev->tag == DW_TAG_subprogram && parent != NO_INDEX)
			vec_push(NULL, nested, offset);
		else if (abbrev->has_code &&
			 abbrev->tag == (parent == NO_INDEX ? DW_TAG_subprogram
							    : DW_TAG_inlined_subroutine))
			own = record(scan, die, parent);

		if (!abbrev->has_children) {
			offset = abbrev->fixed_size == VARIABLE_SIZE
					 ? die_values_end(die)
					 : (uint64_t)die.values + abbrev->fixed_size;
		} else if (own != NO_INDEX || may_hold_code(unit, abbrev)) {
			parents[++depth] = own != NO_INDEX ? own : parent;
			offset = die_values_end(die);
		} else {
			offset = die_subtree_end(die);
		}
		if (only_one && !depth)
			return true;
	}
	return offset == unit->bytes.size;
}

bool scan_unit(const struct unit *unit, found_vec *finds)
{
	struct scan scan = {.unit = unit, .finds = finds};
	struct die root = unit_root(unit);
	u64_vec nested = {0};

	if (!root.abbrev)
		return unit->problem != NULL;
	/* What an assembler says of its routines, the symbol table says too. */
	if (!root.abbrev->has_children || unit_is_assembly(unit))
		return true;
	bool is_whole = scan_level(&scan, die_values_end(root), &nested, false);

	for (size_t i = 0; i < nested.count && is_whole; i++)
		is_whole = scan_level(&scan, nested.items[i], &nested, true);
	free(nested.items);
	return is_whole;
}
