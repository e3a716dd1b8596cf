/* The pointers that a movable kernel's file leaves empty, and that it sets when it boots. */
#pragma once

#include "resolver/boot/bare_kernel.h"

struct boot_pointer {
	uint64_t place;
	uint64_t value;
};

typedef VEC(struct boot_pointer) boot_pointer_vec;

/* From .rela.dyn, which in a flat kernel is searched for. By place. */
boot_pointer_vec find_boot_pointers(const struct bare_kernel *kernel);
/* In a file that has its sections. */
void set_boot_pointers(const struct bare_kernel *kernel, const boot_pointer_vec *pointers);
