/*
 * The kernel optimises a kprobe into a jump, which on x86 covers the next instructions too. It
 * first makes sure that nothing jumps between them, but reads only the probe's own symbol, as it
 * is at that moment. So it misses jumps from a function's other part (`.cold`), and those of
 * static keys that are off. When one of them is taken, it lands inside the kernel's jump.
 */
#pragma once

#include "resolver/base/lazy.h"
#include "resolver/kernel/patches.h"

struct jump_label {
	uint64_t address;
	uint64_t target;
};

typedef VEC(struct jump_label) jump_label_vec;

struct function_part {
	uint64_t address;
	const struct symbol *other; /* its cold part, or the function whose cold part it is */
	struct lazy own_jumps, other_jumps; /* their targets, each one block of the heap */
};

struct detours {
	const struct patches *patches;
	uint8_t size;			 /* 0 if the kernel makes none */
	VEC(struct function_part) parts; /* by address */
	u64_vec keys, key_targets;	 /* the branches of static keys, each list ascending */
};

/* `kernel` is the image itself, or a module's kernel, or NULL. */
void detours_init(struct detours *detours, const struct patches *patches,
		  const struct image *kernel, const jump_label_vec *labels, struct arena *arena);
void detours_release(struct detours *detours);
/* Whether a probe at an address of `code` may be optimised over the target of a jump. */
bool detour_hides_target(const struct detours *detours, const struct code *code, uint64_t address);
