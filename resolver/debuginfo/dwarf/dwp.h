/*
 * A .dwp: the .dwo files of a program, joined section by section. Its indexes tell which part of
 * each section a unit has brought, and those parts together are that unit's .dwo again.
 */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

struct dwp_member {
	uint64_t signature;
	struct dwarf_file file;
};
typedef VEC(struct dwp_member) dwp_member_vec;

struct dwp {
	struct elf_file *elf;
	dwp_member_vec units, types; /* by signature */
};

/* Takes over the file. Whatever is damaged is no member. */
struct dwp *dwp_create(struct elf_file *elf);
void dwp_destroy(struct dwp *dwp);
/* NULL if the package, which may be NULL itself, lacks that unit. */
const struct dwarf_file *dwp_unit(const struct dwp *dwp, uint64_t signature);
void dwp_add_type_units(const struct dwp *dwp, unit_vec *types);
