/* Abbreviations: the shapes of a unit's DIEs, with what a scan needs to skip them quickly. */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

/* Clang's, for an address as an index and a distance from that one. Not all dwarf.h have it. */
enum {
	FORM_LLVM_ADDRX_OFFSET = 0x2001
};

/* Sets the unit's `limit` if they pass one. */
void abbrevs_read(struct unit *unit);
const struct abbrev *abbrev_search(const struct unit *unit, uint64_t code);

static inline const struct abbrev *abbrev_find(const struct unit *unit, uint64_t code)
{
	/* Compilers number them from 1. */
	if (code - 1 < unit->abbrevs.count && unit->abbrevs.items[code - 1].code == code)
		return &unit->abbrevs.items[code - 1];
	return abbrev_search(unit, code);
}

/* The size of a form's value, or VARIABLE_SIZE. */
uint8_t form_size_of(const struct unit *unit, uint64_t form);

/* The same, by a table that abbrevs_read() fills: this runs for every attribute. */
static inline uint8_t form_size(const struct unit *unit, uint64_t form)
{
	return form < sizeof(unit->form_sizes) ? unit->form_sizes[form] : form_size_of(unit, form);
}
