/* DWARF's operators on symbolic values. Each returns NULL, or why no fetch can say the result. */
#pragma once

#include "resolver/value/value.h"

const char *apply_unary(const struct vantage *vantage, uint8_t operation, struct value *value);
const char *apply_binary(const struct vantage *vantage, uint8_t operation, struct value *left,
			 struct value right);
/* Keeps the low `width` bits, and extends them. */
const char *value_narrow(const struct vantage *vantage, struct value *value, uint32_t width,
			 bool extends_sign);
bool is_binary_operation(uint8_t operation);
