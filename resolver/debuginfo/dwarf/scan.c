#include "resolver/debuginfo/dwarf/scan.h"

#include "resolver/debuginfo/dwarf/abbrev.h"
#include "resolver/debuginfo/dwarf/lists.h"
#include "resolver/debuginfo/dwarf/references.h"

enum {
	REMEMBERED_ORIGINS = 256,
	ONE_BYTE_CODES = 0x80,
	PREFETCH_DISTANCE = 2048,
};

struct origin {
	uint32_t offset;
	uint32_t hash;
	const char *name;
};

/* How to pass a DIE of some code. A size of 0 means that it needs a closer look. */
struct skip {
	uint8_t size;	  /* to its end, or to its sibling link */
	int8_t link_mask; /* all ones if there is such a link */
};

struct scan {
	const struct unit *unit;
	found_vec *finds;
	bool was_too_deep;
	/* The same few functions are inlined again and again. */
	struct origin origins[REMEMBERED_ORIGINS];
	struct skip skips[UINT8_MAX + 1];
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
	/* clang gives a thunk no other name, and may inline its method into it. */
	if (!found->name && scan->unit->common.language == LANGUAGE_CXX)
		found->name = die_string(die, DW_AT_linkage_name);
	found->hash = found->name ? name_hash(found->name) : 0;
	if (is_near)
		*known = (struct origin){origin.offset, found->hash, found->name};
}

/* Returns its index among the finds, or NO_INDEX if it is of no use. */
static uint32_t record(struct scan *scan, struct die die, uint32_t parent)
{
	struct found found = {.offset = die.offset, .parent = parent, .symbol = NO_INDEX};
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
		return unit->common.language != LANGUAGE_C;
	default:
		return false;
	}
}

static bool is_function(const struct abbrev *abbrev)
{
	return abbrev->has_code &&
	       (abbrev->tag == DW_TAG_subprogram || abbrev->tag == DW_TAG_inlined_subroutine);
}

static void plan_skips(struct scan *scan)
{
	vec_each(abbrev, &scan->unit->abbrevs) {
		uint8_t size = abbrev->has_children ? abbrev->sibling_at : abbrev->fixed_size;

		if (abbrev->code >= ONE_BYTE_CODES || size >= VARIABLE_SIZE - 1 ||
		    is_function(abbrev) || may_hold_code(scan->unit, abbrev))
			continue;
		scan->skips[abbrev->code] = (struct skip){size + 1, abbrev->has_children ? -1 : 0};
	}
}

/*
 * Passes the DIEs that hold no function, which are nearly all. Whether the next has a sibling
 * link cannot be predicted, so a mask chooses in place of a branch.
 */
static uint64_t skip_plain(const struct scan *scan, uint64_t offset)
{
	const struct unit *unit = scan->unit;
	const uint8_t *data = unit->bytes.data;
	uint64_t end = unit->bytes.size - MIN(unit->bytes.size, UINT8_MAX + sizeof(uint32_t));

	while (offset < end) {
		struct skip skip = scan->skips[data[offset]];
		uint64_t after = offset + skip.size;
		uint64_t link = load_uint(data + after, sizeof(uint32_t), unit->big_endian);
		uint64_t next = after ^ ((after ^ link) & (uint64_t)skip.link_mask);

		if (next <= offset)
			break;
		__builtin_prefetch(data + MIN(offset + PREFETCH_DISTANCE, unit->bytes.size));
		offset = next;
	}
	return offset;
}

/*
 * Leaves out the routine in which the limit was passed, since a part of it would give lines and
 * variables to the wrong copy. Returns the offset after it, or after `die` if that is in none.
 */
static uint64_t drop_too_deep(struct scan *scan, struct die die, const uint32_t *parents,
			      size_t *depth)
{
	size_t level = 0;

	scan->was_too_deep = true;
	while (level <= *depth && parents[level] == NO_INDEX)
		level++;
	if (level > *depth)
		return die_subtree_end(die);
	*depth = level - 1;
	scan->finds->count = parents[level];
	return die_subtree_end(die_at(scan->unit, scan->finds->items[parents[level]].offset));
}

/* Scans from an offset to the end of that list of siblings. Nested functions are put aside. */
static bool scan_level(struct scan *scan, uint64_t offset, u64_vec *nested, bool only_one)
{
	const struct unit *unit = scan->unit;
	uint32_t parents[MAX_NESTING + 1] = {NO_INDEX};
	size_t depth = 0;

	while ((offset = skip_plain(scan, offset)) < unit->bytes.size) {
		if (!unit->bytes.data[offset]) {
			if (!depth || (!--depth && only_one))
				return true;
			offset++;
			continue;
		}
		struct die die = die_at(unit, offset);

		if (!die.abbrev)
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

		if (!abbrev->has_children || (own == NO_INDEX && !may_hold_code(unit, abbrev))) {
			offset = die_subtree_end(die);
		} else if (depth == MAX_NESTING) {
			if (parent == NO_INDEX && own != NO_INDEX)
				scan->finds->count = own;
			offset = drop_too_deep(scan, die, parents, &depth);
		} else {
			parents[++depth] = own != NO_INDEX ? own : parent;
			offset = die_values_end(die);
		}
		if (only_one && !depth)
			return true;
	}
	return offset == unit->bytes.size;
}

bool dwarf_scan(const struct debug_unit *common, found_vec *finds)
{
	const struct unit *unit = unit_from(common);
	struct scan scan = {.unit = unit, .finds = finds};
	struct die root = unit_root(unit);
	u64_vec nested = {0};

	if (!root.abbrev)
		return common->limit != NULL;
	/* What an assembler says of its routines, the symbol table says too. */
	if (!root.abbrev->has_children || common->language == LANGUAGE_ASSEMBLY ||
	    unit_is_of_type(unit))
		return true;
	plan_skips(&scan);
	bool is_whole = scan_level(&scan, die_values_end(root), &nested, false);

	for (size_t i = 0; i < nested.count && is_whole; i++)
		is_whole = scan_level(&scan, nested.items[i], &nested, true);
	free(nested.items);
	/* Nobody else has the unit while it is scanned. */
	if (scan.was_too_deep && !common->limit)
		((struct debug_unit *)common)->limit =
			xprintf("is nested more than %d deep, which is the limit", MAX_NESTING);
	return is_whole || common->limit;
}
