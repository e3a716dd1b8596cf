/* Abbreviations: the shapes of a unit's DIEs, with what a scan needs to skip them quickly. */
#pragma once

#include "resolver/dwarf/unit.h"

void abbrevs_read(struct unit *unit, uint64_t offset);
const struct abbrev *abbrev_search(const struct unit *unit, uint64_t code);

static inline const struct abbrev *abbrev_find(const struct unit *unit, uint64_t code)
{
	/* Compilers number them from 1. */
	if (code - 1 < unit->abbrevs.count && unit->abbrevs.items[code - 1].code == code)
		return &unit->abbrevs.items[code - 1];
	return abbrev_search(unit, code);
}

/* The size of a form's value, or VARIABLE_SIZE. */
static inline uint8_t form_size(const struct unit *unit, uint64_t form)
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
