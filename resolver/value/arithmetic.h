/* Operations on symbolic values. Each fails if no fetch can say the result. */
#pragma once

#include "resolver/value/value.h"

bool apply_unary(const struct vantage *vantage, enum operation_kind operation, struct value *value);
bool apply_binary(const struct vantage *vantage, enum operation_kind operation, struct value *left,
		  struct value right);
/* Keeps the low `width` bits, and extends them. */
bool value_narrow(const struct vantage *vantage, struct value *value, uint32_t width,
		  bool extends_sign);
