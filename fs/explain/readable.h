/* From a value as a trace prints it to what a person wants to read. */
#pragma once

#include "fs/event/answer.h"
#include "resolver/base/text.h"

/*
 * Appends "-EINVAL", "TCP_CLOSE", "127.0.0.1" or the like; "-9 (-EBADF?)" for a guess; and else
 * `printed` itself, cleaned. The field must be of DETAIL_FULL. `load_offset` is how far the kernel,
 * or the program, was moved from where it was linked; for a module too, it is the kernel's.
 */
void readable_add(const struct target *target, const struct field *field, const char *printed,
		  uint64_t load_offset, bool load_offset_is_known, struct text *text);
