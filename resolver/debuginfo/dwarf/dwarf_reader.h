/*
 * The reader of DWARF 2 to 5. It is our own, since libdw is not thread-safe, has caches that only
 * grow, and knows no location views. From the bottom up:
 *
 *   unit.h abbrev die       one unit's bytes, and the entries in it
 *   unit_headers dwp skeletons   finding units, also those of split DWARF
 *   units references        readying units, and going from one entry to another
 *   line_header file_names line_table lists cfi       the other sections
 *   scan scopes locations type_links dwarf_reader     the operations of reader.h
 */
#pragma once

#include "resolver/debuginfo/reader.h"

extern const struct debug_reader dwarf_reader;
