#include "resolver/debuginfo/dwarf/abbrev.h"

/* Far more than compilers write. They bound the work that one unit can ask for. */
enum {
	MAX_ABBREVS = 1 << 16,
	MAX_ATTRIBUTES = 256
};

enum {
	FIRST_VENDOR_FORM = 0x1f00
};

uint8_t form_size_of(const struct unit *unit, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_addr:
		return unit->address_size;
	case DW_FORM_ref_addr:
		return unit->version > 2 ? unit->offset_size : unit->address_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return unit->offset_size;
	default:
		return VARIABLE_SIZE;
	}
}

static int compare_codes(const void *left, const void *right)
{
	return COMPARE(((const struct abbrev *)left)->code, ((const struct abbrev *)right)->code);
}

static void note_limit(struct unit *unit, char *limit)
{
	free(unit->common.limit);
	unit->common.limit = limit;
}

static bool is_unknown_extension(uint64_t form)
{
	return form >= FIRST_VENDOR_FORM && form <= UINT16_MAX && form != DW_FORM_GNU_addr_index &&
	       form != DW_FORM_GNU_str_index && form != DW_FORM_GNU_ref_alt &&
	       form != DW_FORM_GNU_strp_alt && form != FORM_LLVM_ADDRX_OFFSET;
}

static bool read_specs(struct unit *unit, struct cursor *cursor, struct abbrev *abbrev)
{
	uint32_t size = 0;

	abbrev->specs = cursor->at;
	abbrev->sibling_at = VARIABLE_SIZE;
	for (size_t count = 0; count <= MAX_ATTRIBUTES; count++) {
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
		abbrev->name_bits |= attribute_bit(name);
		if (is_unknown_extension(form))
			note_limit(unit, xprintf("has the attribute form %#x, which is unknown",
						 (unsigned)form));
		size += form_size(unit, form);
	}
	note_limit(unit, xprintf("has an entry with more than %d attributes, which is the limit",
				 MAX_ATTRIBUTES));
	return false;
}

void abbrevs_read(struct unit *unit)
{
	struct cursor cursor = cursor_at(unit->file->abbrev, unit->abbrev_offset, unit->big_endian);

	for (size_t form = 0; form < sizeof(unit->form_sizes); form++)
		unit->form_sizes[form] = form_size_of(unit, form);
	unit->abbrevs.count = 0;
	for (uint64_t code; (code = cursor_uleb(&cursor));) {
		struct abbrev abbrev = {.code = (uint32_t)code};

		if (unit->abbrevs.count == MAX_ABBREVS) {
			note_limit(unit, xprintf("is in a unit with more than %d abbreviations, "
						 "which is the limit",
						 MAX_ABBREVS));
			break;
		}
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
