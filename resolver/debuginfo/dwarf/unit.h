/*
 * The units of an image's DWARF. This reader keeps no caches that grow and takes no locks once a
 * unit is ready, so all threads share it; and it knows location views. libdw has none of that.
 */
#pragma once

#include <dwarf.h>

#include "resolver/base/threads.h"
#include "resolver/image/image.h"

struct abbrev {
	const uint8_t *specs; /* the pairs of attribute and form, in .debug_abbrev */
	uint32_t code;
	uint16_t tag;
	uint8_t fixed_size; /* of all attributes, or VARIABLE_SIZE */
	uint8_t sibling_at; /* where a 4-byte DW_AT_sibling is among them, or VARIABLE_SIZE */
	bool has_children;
	bool has_code;
};

enum {
	VARIABLE_SIZE = UINT8_MAX
};

struct dwarf_file {
	struct bytes info, abbrev, str, line_str, str_offsets, addr, line;
	struct bytes loc, loclists, ranges, rnglists;
	VEC(struct unit) units;
};

struct unit {
	struct dwarf *dwarf;
	/* Its header as found. For a skeleton, what follows is about the split unit. */
	const struct dwarf_file *home;
	struct bytes extent;
	uint64_t signature; /* of a type unit */
	struct lazy readiness;

	const struct dwarf_file *file;
	struct bytes bytes;
	uint32_t root;	      /* offset in `bytes` of the first DIE */
	uint32_t type_offset; /* in a type unit */
	uint16_t version;
	uint8_t address_size;
	uint8_t offset_size;
	bool big_endian;
	bool is_gcc;
	uint8_t gcc_version;
	bool tracks_assignments; /* not -fno-var-tracking-assignments */
	/* It was optimised with -fno-var-tracking: each variable has one place, right or not. */
	bool is_untracked;
	bool is_unoptimised; /* by GCC, whose options say so */
	bool has_lines;
	uint16_t language;
	uint8_t form_sizes[DW_FORM_addrx4 + 1];
	VEC(struct abbrev) abbrevs;
	const char *name;
	const char *compile_dir;
	uint64_t base_address;
	uint64_t line_offset;
	uint64_t addr_base, str_offsets_base, ranges_base, loclists_base;
	struct split_file *split;
	char *problem; /* why its DIEs cannot be read, or NULL */

	struct lazy lines;
};

struct dwarf {
	const struct image *image;
	struct dwarf_file main;
	struct dwarf_file shared; /* what dwz moved out */
	bool is_damaged;	  /* the chain of unit headers broke off */
	struct lazy paths;
};

/* Reads the unit headers only. An image with no DWARF has no units. */
struct dwarf *dwarf_create(const struct image *image);
void dwarf_destroy(struct dwarf *dwarf);

/* Reads a unit's abbreviations and root, once. Every `const struct unit *` has been through it. */
const struct unit *unit_ready(struct unit *unit);
const struct unit *dwarf_unit(const struct dwarf *dwarf, uint32_t index);
/* The unit that holds an offset in a file's .debug_info, or NULL. */
const struct unit *unit_holding(const struct dwarf_file *file, uint64_t offset);

static inline bool unit_is_c(const struct unit *unit)
{
	return unit->language == DW_LANG_C89 || unit->language == DW_LANG_C ||
	       unit->language == DW_LANG_C99 || unit->language == DW_LANG_C11;
}

static inline bool unit_is_assembly(const struct unit *unit)
{
	return unit->language == DW_LANG_Mips_Assembler;
}

/* Starts a record that begins with its own length, and ends the cursor where the record does. */
struct cursor take_record(struct cursor *cursor, uint8_t *offset_size);
