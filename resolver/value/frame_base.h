/* The host's frame, as seen from the probed instruction. Each returns NULL or a reason. */
#pragma once

#include "resolver/value/value.h"

/* The canonical frame address. `rules` may be NULL. */
const char *frame_address(const struct vantage *vantage, struct value *value, struct frame *rules);
/* What DW_OP_fbreg counts from. */
const char *frame_base(const struct vantage *vantage, struct value *value);
