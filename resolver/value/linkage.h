/* What a routine's code shows of how it is called. */
#pragma once

#include "resolver/value/value.h"

enum linkage {
	LINKAGE_UNKNOWN,
	LINKAGE_REGISTERS,
	LINKAGE_STACK,
};

/*
 * Which of an architecture's two ways. `stack_slots` is how many its parameters would fill if it
 * also took some in registers.
 */
enum linkage linkage_shown(const struct vantage *vantage, uint64_t stack_slots);
/* Whether its first instructions read one of these registers, a bit each, as it was given. */
bool linkage_reads_early(const struct vantage *vantage, uint64_t registers);
