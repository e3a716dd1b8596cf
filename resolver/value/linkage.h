/* On an architecture with two ways to call a function, which one a routine's code shows. */
#pragma once

#include "resolver/value/value.h"

enum linkage {
	LINKAGE_UNKNOWN,
	LINKAGE_REGISTERS,
	LINKAGE_STACK,
};

/* `stack_slots` is how many its parameters would fill if it also took some in registers. */
enum linkage linkage_shown(const struct vantage *vantage, uint64_t stack_slots);
