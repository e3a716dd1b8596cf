/* The routine's frame, as seen from the probed instruction. */
#pragma once

#include "resolver/value/value.h"

/* The canonical frame address. `rules` may be NULL. */
bool frame_address(const struct vantage *vantage, struct value *value, struct frame *rules);
/* What OP_SLOT counts from. */
bool frame_base(const struct vantage *vantage, struct value *value);
/* The frame once it is set up: the rule that covers most of the routine, other than the entry's. */
bool settled_frame(const struct vantage *vantage, struct frame *settled);
