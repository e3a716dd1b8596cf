/*
 * In ARM code without a frame pointer, GCC's tracking of variables puts each stack slot 8 bytes
 * too low: it takes the distance from its argument pointer to the frame with the wrong sign.
 * Locations that did not go through that tracking are right, so the two must be told apart.
 */
#pragma once

#include "resolver/value/value.h"

/* Corrects a DW_OP_fbreg's offset in a variable's location. Returns NULL, or why it cannot. */
const char *correct_frame_offset(const struct vantage *vantage, const struct attribute *location,
				 int64_t *offset);
