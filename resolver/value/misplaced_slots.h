/*
 * In ARM code without a frame pointer, GCC's tracking of variables puts each stack slot 8 bytes
 * too low: it takes the distance from its argument pointer to the frame with the wrong sign.
 * Locations that did not go through that tracking are right, so the two must be told apart.
 */
#pragma once

#include "resolver/value/value.h"

/* Corrects an OP_SLOT's offset in a variable's location, or fails if it cannot be trusted. */
bool correct_frame_offset(const struct vantage *vantage, const struct location *location,
			  int64_t *offset);
