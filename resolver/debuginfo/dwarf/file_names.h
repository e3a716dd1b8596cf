/* From the file numbers of a unit to source files, whose paths count from the tree's root. */
#pragma once

#include "resolver/debuginfo/dwarf/die.h"
#include "resolver/debuginfo/dwarf/line_header.h"

/* NULL if the table has no such file. */
const struct source_file *file_numbered(const struct line_header *table, uint64_t number);
/* The file that an attribute such as DW_AT_decl_file names, or NULL. */
const struct source_file *die_file(struct die die, uint16_t name);
const uint8_t *dwarf_checksum(const struct debug_unit *common, const char *path);
