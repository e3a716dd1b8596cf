#include "resolver/dwarf/abbrev.h"

/* Far more than compilers write. They bound the work that one unit can ask for. */
enum {
	MAX_ABBREVS = 1 << 16,
	MAX_ATTRIBUTES = 256
};

static int compare_codes(const void *left, const void *right)
{
	return COMPARE(((const struct abbrev *)left)->code, ((const struct abbrev *)right)->code);
}

static bool read_specs(const struct unit *unit, struct cursor *cursor, struct abbrev *abbrev)
{
	uint32_t size = 0;

	abbrev->specs = cursor->at;
	abbrev->sibling_at = VARIABLE_SIZE;
	for (size_t count = 0; count < MAX_ATTRIBUTES; count++) {
		uint64_t name = cursor_uleb(cursor);
		uint64_t form = cursor_uleb(cursor);

		if (!name) {
			abbrev->fixed_size = (uint8_t)MIN(size, VARIABLE_SIZE);
			return !cursor->overrun;
		}
		if (form == DW_FORM_implicit_const)
			cursor_sleb(cursor);
		if (name == DW_AT_sibling && form == DW_FORM_ref4)
			abbrev->sibling_at = (uint8_t)MIN(size, VARIABLE_SIZE);
		if (name == DW_AT_low_pc || name == DW_AT_ranges || name == DW_AT_entry_pc)
			abbrev->has_code = true;
		size += form_size(unit, form);
	}
	return false;
}

void abbrevs_read(struct unit *unit, uint64_t offset)
{
	struct cursor cursor = cursor_at(unit->file->abbrev, offset, unit->big_endian);

	unit->abbrevs.count = 0;
	for (uint64_t code; (code = cursor_uleb(&cursor)) && unit->abbrevs.count < MAX_ABBREVS;) {
		struct abbrev abbrev = {.code = (uint32_t)code};

		abbrev.tag = (uint16_t)cursor_uleb(&cursor);
		abbrev.has_children = cursor_u8(&cursor);
		if (!read_specs(unit, &cursor, &abbrev))
			break;
		vec_push(NULL, &unit->abbrevs, abbrev);
	}
	vec_sort(&unit->abbrevs, compare_codes);
	unit->abbrevs.capacity = unit->abbrevs.count;
	unit->abbrevs.items =
		xrealloc(unit->abbrevs.items, unit->abbrevs.count, sizeof(struct abbrev));
}

const struct abbrev *abbrev_search(const struct unit *unit, uint64_t code)
{
	size_t at = partition_point(unit->abbrevs.items, unit->abbrevs.count, abbrev,
				    abbrev->code < code);

	if (at == unit->abbrevs.count || unit->abbrevs.items[at].code != code)
		return NULL;
	return &unit->abbrevs.items[at];
}
