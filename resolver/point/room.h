/* Keeps a point within the number of probes that its target can hold at once. */
#pragma once

#include "resolver/point/building.h"

/* Withholds the last sites, if there is no room for all. */
void room_fit(struct building *building);
