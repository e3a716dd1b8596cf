/* From the instructions that decided on an error to the line of the source that did. */
#pragma once

#include "resolver/path/replay.h"

/* By steps of a replay. */
struct decision {
	int32_t constant;
	uint32_t made; /* which loaded that */
	uint32_t step; /* the branch or the conditional move; NO_INDEX if nothing could have differed */
	uint32_t facts; /* the term that it went by, or NO_TERM */
};

/* Adds one place, or several candidates. */
enum origin_kind blame_decision(struct replayer *replayer, const struct decision *decision,
				struct origin *origin);
/* Adds the statement that an instruction belongs to. */
void blame_instruction(struct replayer *replayer, uint32_t step, struct origin *origin);
