/* Gives a variable its last known value at later lines, where nothing can have assigned it since.
 */
#pragma once

#include "resolver/path/story.h"

void story_carry_values(struct story *story);
