/*
 * The name of a path's event is all that --explain needs to find its chart again:
 *
 *     [MODULE__]FUNCTION__path_ROUTINE_DIGEST[_r | _WAYPOINT][__ORDINAL]
 *
 * The numbers are in hex. The words before them are cut to fit, or chosen by the user.
 */
#pragma once

#include "fs/event/answer.h"

const char *path_name_spell(const struct answer *answer, const struct site *site, size_t limit);

struct path_name {
	size_t words_length;
	struct waypoint_name waypoint; /* its number is NO_INDEX if a field has it */
};

/* False if that is not the name of a path's event. */
bool path_name_parse(const char *name, struct path_name *parsed);
