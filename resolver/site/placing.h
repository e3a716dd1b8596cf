/*
 * From a spot to the instruction that is probed for it, and the kernel's verdict on that.
 *
 * Mostly that is the spot's own instruction. If the kernel refuses it, say because it is the branch
 * of a static key, a neighbour may do, provided that it runs exactly when the spot's does: it is
 * in the same basic block, and no other statement begins in between. The probe then sees the
 * machine as it is some instructions later or earlier, so `struct move` says what those change,
 * and value/ withholds whatever depends on that.
 */
#pragma once

#include "resolver/flow/effects.h"
#include "resolver/site/spot.h"

/* The instructions that run between a spot and its probe, whichever of the two comes first. */
struct move {
	bool is_moved;
	bool is_ahead; /* the probe is after them */
	struct effects effects;
};

/* Sets the site's address, place and verdict. */
struct move spot_place(struct body *body, const struct spot *spot, struct site *site,
		       struct arena *arena);
/* As `rank` in struct site, for a spot that is probed at an address. */
uint64_t spot_rank(const struct spot *spot, uint64_t address, bool is_ahead);
/* The same for an address that is not to be moved. */
void site_place(const struct rules *rules, enum probe_kind kind, struct site *site,
		struct arena *arena);
/*
 * On arm, a probe on a conditional instruction fires only when the condition holds. Returns
 * whether a site is on one. If that is a jump, `twin` may get the site that fires when it is not
 * taken, and which sees the same values; else its address is 0.
 */
bool is_predicated(struct body *body, const struct site *site, struct site *twin,
		   struct arena *arena);
/*
 * The registers that the delay slot of a jump at an address sets. The slot often holds the end of
 * the statement before, which the DWARF at the jump takes as done.
 */
uint64_t set_in_delay_slot(const struct body *body, uint64_t address);
