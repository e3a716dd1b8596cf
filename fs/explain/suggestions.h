/* The probes that would fire where a backtrace has been. */
#pragma once

#include "fs/event/answer.h"

/*
 * Paths in the tree, for a point that resolver_frames() has made: of each frame's line, or else
 * its function, and `with_instruction` of the very instruction. Each gives a probe in that routine.
 */
string_vec suggest_probes(const struct target *target, const struct point *frames,
			  bool with_instruction, struct arena *arena);
