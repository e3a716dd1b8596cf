/* Call frame information, read by libdw: where the frame and the return address are. */
#pragma once

#include "resolver/debuginfo/dwarf/lists.h"

enum return_address_rule {
	RETURN_ADDRESS_UNKNOWN,
	RETURN_ADDRESS_UNTOUCHED, /* where the call left it */
	RETURN_ADDRESS_IN_REGISTER,
	RETURN_ADDRESS_IN_FRAME,
};

struct frame {
	uint64_t start, end; /* the rules hold between these addresses */
	/* The canonical frame address is this register plus this offset. */
	uint64_t base_register;
	int64_t base_offset;
	enum return_address_rule return_rule;
	uint64_t return_register;
	int64_t return_offset; /* from the canonical frame address */
};

struct frames;

struct frames *frames_create(const struct image *image);
void frames_destroy(struct frames *frames);
/* False if there is no rule for the address, or the frame is not a register plus a constant. */
bool frame_at(struct frames *frames, uint64_t address, struct frame *frame);
