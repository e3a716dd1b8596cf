/* Finds the debug sections of a file, and the units in them, by their headers alone. */
#pragma once

#include "resolver/debuginfo/dwarf/unit.h"

/* Starts a record that begins with its own length, and ends the cursor where the record does. */
struct cursor cursor_take_record(struct cursor *cursor, uint8_t *offset_size);

/* `suffix` follows each section's name: "" or ".dwo". */
struct dwarf_file dwarf_file_of(const struct elf_file *elf, const char *suffix);

/*
 * Reads the header at the cursor into a zeroed unit, and moves past that unit. Before DWARF 5, only
 * its section tells that it is a type unit. On failure `common.limit` may be set.
 */
bool unit_take(struct cursor *cursor, bool is_in_types, const struct dwarf_file *file,
	       struct unit *unit);

/*
 * Fills the file's `units`, and adds to `types`. What has not been linked has a section for each
 * type unit. False after damage. `limit` is set, on the heap, if a unit is left out for that.
 */
bool file_list_units(const struct elf_file *elf, const char *suffix, struct dwarf_file *file,
		     unit_vec *types, char **limit);

/* Makes the units ready for use by `dwarf`, but for their numbers. */
void units_adopt(unit_vec *units, struct dwarf *dwarf);
void type_units_sort(unit_vec *types);
/* In units that are sorted. NULL if there is none. */
struct unit *type_unit_signed(const unit_vec *types, uint64_t signature);
