/*
 * Where in the source a function begins. Go's debug info may leave out the line, the file or both.
 * They are then worked out from its code, alike for all of its copies.
 */
#pragma once

#include "resolver/debuginfo/functions.h"

struct source_position indexed_copy_beginning(const struct functions *functions, uint32_t copy_id);
