#include "resolver/debuginfo/dwarf/lists.h"

#include "resolver/debuginfo/dwarf/line_table.h"

/* GCC's views inside a list, in place of DW_AT_GNU_locviews. */
enum {
	LLE_VIEW_PAIR = 9
};

/* The two kinds of list share all but their numbering, which differs from here on. */
enum list_kind {
	LIST_OF_RANGES,
	LIST_OF_LOCATIONS
};

struct list {
	const struct unit *unit;
	enum list_kind kind;
	struct cursor cursor;
	uint64_t base;
	uint32_t views[2];
};

static struct list list_open(const struct attribute *attribute, enum list_kind kind)
{
	const struct unit *unit = attribute->owner.unit;
	bool is_ranges = kind == LIST_OF_RANGES;
	uint64_t base = is_ranges ? unit->ranges_base : unit->loclists_base;
	uint64_t offset = attribute->number;
	struct bytes section;

	if (unit->version >= 5)
		section = is_ranges ? unit->file->rnglists : unit->file->loclists;
	else
		section = is_ranges ? unit->home->ranges : unit->file->loc;

	if (attribute->form == DW_FORM_rnglistx || attribute->form == DW_FORM_loclistx) {
		struct cursor table =
			cursor_at(section, base + offset * unit->offset_size, unit->big_endian);

		offset = base + cursor_uint(&table, unit->offset_size);
		if (table.overrun)
			offset = UINT64_MAX;
	} else if (is_ranges && unit->version < 5) {
		offset += base;
	}
	return (struct list){
		.unit = unit,
		.kind = kind,
		.cursor = cursor_at(section, offset, unit->big_endian),
		.base = unit->base_address,
	};
}

static uint64_t take_address(struct list *list)
{
	return cursor_uint(&list->cursor, list->unit->address_size);
}

static uint64_t take_indexed_address(struct list *list)
{
	uint64_t address;

	if (!unit_indexed_address(list->unit, cursor_uleb(&list->cursor), &address))
		cursor_fail(&list->cursor);
	return address;
}

static bool next_pair(struct list *list, struct range *range)
{
	uint64_t selects_base = low_bits(UINT64_MAX, 8 * (uint64_t)list->unit->address_size);

	for (;;) {
		range->start = take_address(list);
		range->end = take_address(list);
		if (list->cursor.overrun || (!range->start && !range->end))
			return false;
		if (range->start != selects_base)
			break;
		list->base = range->end;
	}
	range->start += list->base;
	range->end += list->base;
	return true;
}

static bool next_tagged(struct list *list, struct range *range)
{
	struct cursor *cursor = &list->cursor;

	for (;;) {
		uint8_t tag = cursor_u8(cursor);

		if (list->kind == LIST_OF_RANGES && tag > DW_RLE_offset_pair)
			tag++;
		switch (tag) {
		case DW_LLE_base_addressx:
			list->base = take_indexed_address(list);
			continue;
		case DW_LLE_base_address:
			list->base = take_address(list);
			continue;
		case LLE_VIEW_PAIR:
			list->views[0] = (uint32_t)cursor_uleb(cursor);
			list->views[1] = (uint32_t)cursor_uleb(cursor);
			continue;
		case DW_LLE_startx_endx:
			range->start = take_indexed_address(list);
			range->end = take_indexed_address(list);
			break;
		case DW_LLE_startx_length:
			range->start = take_indexed_address(list);
			range->end =
				range->start + (list->unit->version >= 5 ? cursor_uleb(cursor)
									 : cursor_uint(cursor, 4));
			break;
		case DW_LLE_offset_pair:
			range->start = list->base + cursor_uleb(cursor);
			range->end = list->base + cursor_uleb(cursor);
			break;
		case DW_LLE_start_end:
			range->start = take_address(list);
			range->end = take_address(list);
			break;
		case DW_LLE_start_length:
			range->start = take_address(list);
			range->end = range->start + cursor_uleb(cursor);
			break;
		default:
			return false;
		}
		return !cursor->overrun;
	}
}

static bool list_next(struct list *list, struct range *range)
{
	/* Split DWARF 4 had tagged location lists before DWARF 5 did. */
	bool is_tagged = list->unit->version >= 5 ||
			 (list->unit->file->is_split && list->kind == LIST_OF_LOCATIONS);

	return is_tagged ? next_tagged(list, range) : next_pair(list, range);
}

range_vec die_ranges(struct die die, struct arena *arena)
{
	struct attribute attribute;
	struct range range;
	range_vec ranges = {0};

	if (die_attribute(die, DW_AT_ranges, &attribute)) {
		for (struct list list = list_open(&attribute, LIST_OF_RANGES);
		     list_next(&list, &range);) {
			if (range.start <= range.end)
				vec_push(arena, &ranges, range);
		}
	} else if (die_address(die, DW_AT_low_pc, &range.start) &&
		   die_attribute(die, DW_AT_high_pc, &attribute)) {
		if (!attribute_address(&attribute, &range.end))
			range.end = range.start + attribute.number;
		if (range.start <= range.end)
			vec_push(arena, &ranges, range);
	}
	return ranges;
}

static bool die_start(struct die die, uint64_t *address)
{
	struct attribute attribute;
	struct range range;

	if (die_address(die, DW_AT_low_pc, address))
		return true;
	if (!die_attribute(die, DW_AT_ranges, &attribute))
		return false;
	struct list list = list_open(&attribute, LIST_OF_RANGES);

	if (!list_next(&list, &range))
		return false;
	*address = range.start;
	return true;
}

bool die_entry(struct die die, struct moment *entry)
{
	struct attribute attribute;

	*entry = (struct moment){0};
	if (!die_attribute(die, DW_AT_entry_pc, &attribute))
		return die_start(die, &entry->address);
	if (!attribute_address(&attribute, &entry->address)) {
		if (!die_start(die, &entry->address))
			return false;
		entry->address += attribute.number;
	}
	*entry = unit_moment(die.unit, entry->address,
			     (uint32_t)die_number(die, DW_AT_GNU_entry_view, 0));
	return true;
}

struct location_list {
	struct list list;
	struct cursor views;
};

static struct location_list location_list_open(const struct location *location)
{
	struct attribute list = {.owner = die_of(location->owner),
				 .form = location->encoding,
				 .number = location->number};
	struct location_list opened = {.list = list_open(&list, LIST_OF_LOCATIONS)};
	const struct unit *unit = opened.list.unit;
	struct attribute attribute;

	/* A pair of views for each entry of the list, in the same section. */
	if (die_attribute(list.owner, DW_AT_GNU_locviews, &attribute)) {
		/* In a split file, they count from the end of the section's header. */
		if (unit->file->is_split && unit->version >= 5)
			attribute.number += unit->loclists_base;
		opened.views = list_open(&attribute, LIST_OF_LOCATIONS).cursor;
	}
	return opened;
}

static bool location_list_next(struct location_list *opened, struct stay *stay)
{
	struct list *list = &opened->list;
	struct range range;

	if (!list_next(list, &range))
		return false;
	uint64_t size = list->unit->version >= 5 ? cursor_uleb(&list->cursor)
						 : cursor_uint(&list->cursor, 2);

	stay->start = (struct moment){range.start, list->views[0]};
	stay->end = (struct moment){range.end, list->views[1]};
	list->views[0] = list->views[1] = 0;
	if (opened->views.at) {
		stay->start.view = (uint32_t)cursor_uleb(&opened->views);
		stay->end.view = (uint32_t)cursor_uleb(&opened->views);
	}
	stay->expression = cursor_take(&list->cursor, size);
	return true;
}

static void settle_views(const struct unit *unit, struct stay *stay)
{
	stay->start = unit_moment(unit, stay->start.address, stay->start.view);
	stay->end = unit_moment(unit, stay->end.address, stay->end.view);
}

bool dwarf_stay_at(const struct location *location, struct moment moment, struct stay *stay)
{
	for (struct location_list list = location_list_open(location);
	     location_list_next(&list, stay);) {
		if (stay->start.address > moment.address || stay->end.address < moment.address)
			continue;
		settle_views(list.list.unit, stay);
		if (stay_holds(stay, moment))
			return stay->expression.size;
	}
	return false;
}

stay_vec dwarf_stays(const struct location *location, struct arena *arena)
{
	stay_vec stays = {0};
	struct stay stay;

	for (struct location_list list = location_list_open(location);
	     location_list_next(&list, &stay);) {
		settle_views(list.list.unit, &stay);
		vec_push(arena, &stays, stay);
	}
	return stays;
}
