/* A leg is the part of a path from one waypoint to the next. */
#pragma once

#include "resolver/path/chart.h"

/* Whether a block is a waypoint's own, or leads to that without passing another. */
bool leg_can_pass(struct chart *chart, uint32_t block, uint32_t waypoint);

/* Blocks of which it cannot be told which have run. */
struct detour {
	uint32_t waypoint; /* that the leg ends at */
	u32_vec blocks;
	uint32_t end; /* the first block that all ways pass again */
	struct detour *next;
};

/* For a block from which several ways lead to the waypoint. */
const struct detour *leg_detour(struct chart *chart, uint32_t fork, uint32_t waypoint);
