/* What is kept of each unit. Nothing here grows, or takes a lock, once the unit is ready. */
#pragma once

#include <dwarf.h>

#include "resolver/base/lazy.h"
#include "resolver/debuginfo/reader.h"

struct abbrev {
	const uint8_t *specs; /* the pairs of attribute and form, in .debug_abbrev */
	uint32_t code;
	uint32_t name_bits; /* attribute_bit() of each of its attributes */
	uint16_t tag;
	uint8_t fixed_size; /* of all attributes, or VARIABLE_SIZE */
	uint8_t sibling_at; /* where a 4-byte DW_AT_sibling is among them, or VARIABLE_SIZE */
	bool has_children;
	bool has_code;
};

/* Most searches are for an attribute that is not there. Several share a bit, but few common ones.
 */
static inline uint32_t attribute_bit(uint64_t name)
{
	return UINT32_C(1) << (uint16_t)name % 31;
}

enum {
	VARIABLE_SIZE = UINT8_MAX
};

typedef VEC(struct unit) unit_vec;

struct dwarf_file {
	struct bytes info, types, abbrev, str, line_str, str_offsets, addr, line;
	struct bytes loc, loclists, ranges, rnglists;
	unit_vec units; /* but for type units */
	bool is_split;
};

struct unit {
	struct debug_unit common;
	struct dwarf *dwarf;
	/* Its header as found. For a skeleton, what follows is about the split unit. */
	const struct dwarf_file *home;
	struct bytes extent;
	uint64_t signature; /* of a type, or what ties a skeleton to its split unit */
	uint8_t kind;	    /* DW_UT_* */
	struct lazy readiness;

	const struct dwarf_file *file;
	struct bytes bytes;
	uint32_t root;	      /* offset in `bytes` of the first DIE */
	uint32_t type_offset; /* in a type unit */
	uint64_t abbrev_offset;
	uint16_t version;
	uint8_t address_size;
	uint8_t offset_size;
	bool big_endian;

	bool has_lines;

	uint8_t form_sizes[DW_FORM_addrx4 + 1];
	VEC(struct abbrev) abbrevs;
	const char *name;
	const char *compile_dir;
	uint64_t base_address;
	uint64_t line_offset;
	uint64_t addr_base, str_offsets_base, ranges_base, loclists_base;
	struct split_file *split;   /* its .dwo, or NULL */
	const unit_vec *near_types; /* the type units of the .dwo that it is in, or NULL */
	struct lazy lines;	    /* its `struct line_header` */
};

struct dwarf {
	struct debug_store store;
	const struct image *image;
	struct dwarf_file main;
	struct dwarf_file shared;	   /* what dwz moved out */
	unit_vec types;			   /* of those two and of the package, by signature */
	struct dwp *package;		   /* or NULL */
	struct split_search *split_search; /* NULL without skeletons */
	struct lazy source_files;
	struct cfi *cfi;
};

static inline bool unit_is_of_type(const struct unit *unit)
{
	return unit->kind == DW_UT_type || unit->kind == DW_UT_split_type;
}

static inline const struct unit *unit_from(const struct debug_unit *common)
{
	return (const struct unit *)common;
}
