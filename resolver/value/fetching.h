/* From a symbolic value to a fetch that the target takes, and that is true at the probe. */
#pragma once

#include "resolver/value/value.h"

/* Its loads are in the vantage's arena. */
bool value_to_fetch(const struct vantage *vantage, const struct value *value, struct fetch *fetch);
