/*
 * Code that the kernel rewrites at boot to suit the processor. A kprobe meets the result, and
 * the processor is not known here, so it must be acceptable in every version that may run.
 */
#pragma once

#include "resolver/rules/abilities.h"

struct patch {
	uint64_t address;
	uint64_t replacement;
	uint8_t length;
	uint8_t replacement_length; /* 0 if it is only no-ops, or is made at boot */
	bool is_certain;	    /* the image's own instructions never run */
};

struct patches {
	const struct image *image;
	uint32_t version;
	VEC(struct patch) all; /* by address */
};

void patches_init(struct patches *patches, const struct image *image,
		  const struct abilities *abilities, struct arena *arena);
/* As `refusal` in struct arch, for what is at an address of `code` once the kernel has booted. */
const char *patched_refusal(const struct patches *patches, const struct code *code,
			    uint64_t address, struct arena *arena);
