/*
 * Code that the kernel rewrites at boot to suit the processor. A kprobe meets the result, and
 * the processor is not known here, so it must be acceptable in every version that may run.
 */
#pragma once

#include "resolver/image/image.h"

struct patch {
	uint64_t address;
	uint64_t replacement;
	uint8_t length;
	uint8_t replacement_length; /* 0 if it is only no-ops, or is made at boot */
	bool is_certain;	    /* the image's own instructions never run */
};

struct patches {
	const struct image *image;
	uint32_t quirks;
	VEC(struct patch) all; /* by address */
};

void patches_init(struct patches *patches, const struct image *image, uint32_t quirks,
		  struct arena *arena);
bool patch_starts_at(const struct patches *patches, uint64_t address);
/* What `check` says of an address of `code` once the kernel has booted. `check` may be NULL. */
const char *patched_objection(const struct patches *patches, instruction_check_fn *check,
			      const struct code *code, uint64_t address, struct arena *arena);
