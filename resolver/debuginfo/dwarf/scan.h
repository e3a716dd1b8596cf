/*
 * The walk over one unit's DIEs that finds the copies of functions. It is most of a mount's time,
 * so it skips what holds no code by a table, without looking at attributes.
 */
#pragma once

#include "resolver/debuginfo/reader.h"

bool dwarf_scan(const struct debug_unit *common, found_vec *finds);
