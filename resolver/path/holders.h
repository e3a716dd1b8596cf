/*
 * Which registers hold a value, on all the ways that a routine may go rather than on the one that
 * it went. This tells a test that decided on an error from one that merely came after it.
 */
#pragma once

#include "resolver/path/chart.h"

/* A bit for each cell that has the value, and HELD_IN_SLOT. Only one slot is followed. */
struct holders {
	uint64_t cells;
	struct operand slot;
};

#define HELD_IN_SLOT (UINT64_C(1) << 63)

/* Of those after a node, from those before it. Only those count that may yet be returned. */
struct holders holders_after(struct chart *chart, uint32_t at, struct holders holders);
/* The same for what a node's own constant, or other new value, is in. */
struct holders holders_made_by(struct chart *chart, uint32_t at);
/* Whether one of them has this constant before a node, whichever way leads there. */
bool holders_are_preset(struct chart *chart, uint32_t node, struct holders holders,
			int32_t constant);
/* Whether from `other` on, the value may be given up at a place that cannot follow `taken`. */
bool holders_escape(struct chart *chart, uint32_t taken, uint32_t other, struct holders holders);
/* Whether a way from a node returns something other than `constant`, and does not pass `avoided`.
 */
bool can_avoid_constant(struct chart *chart, uint32_t node, uint32_t avoided, int32_t constant);

/* Whether what a call returns may be what its caller returns. */
bool call_may_be_returned(struct chart *chart, uint32_t node);
