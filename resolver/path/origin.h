/* Where the error that a replayed call returned has come from. */
#pragma once

#include "resolver/path/replay.h"

struct origin origin_find(struct replayer *replayer, uint32_t error);
