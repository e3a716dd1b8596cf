/* What the user should know of the name that a function was asked for by. */
#pragma once

#include "resolver/point/building.h"

/* `copy_ids` are those that the request's name has selected. */
void note_name(struct building *building, const u32_vec *copy_ids);
