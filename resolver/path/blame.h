/* From the instructions that decided on an error to the line of the source that did. */
#pragma once

#include "resolver/path/hearing.h"

/* Adds one place, or several candidates. */
enum origin_kind blame_decision(struct replayer *replayer, const struct decision *decision,
				struct origin *origin);
/* Adds the statement that an instruction belongs to. */
void blame_instruction(struct replayer *replayer, uint32_t step, struct origin *origin);
bool are_of_one_line(struct replayer *replayer, uint32_t step, uint32_t other_step);
