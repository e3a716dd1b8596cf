#include "resolver/value/arithmetic.h"

bool apply_unary(const struct vantage *vantage, enum operation_kind operation, struct value *value)
{
	uint64_t number = value->number;

	if (!value_is_constant(value))
		return vantage_fail(vantage, REASON_COMPUTED);
	if (operation == OP_NOT)
		number = ~number;
	else if (operation == OP_NEGATE || sign_extend(number, word_bits(vantage)) < 0)
		number = -number;
	value->number = low_bits(number, word_bits(vantage));
	return true;
}

static bool fold(enum operation_kind operation, uint32_t bits, uint64_t a, uint64_t b,
		 uint64_t *result)
{
	int64_t signed_a = sign_extend(a, bits);
	int64_t signed_b = sign_extend(b, bits);

	a = low_bits(a, bits);
	b = low_bits(b, bits);
	switch (operation) {
	case OP_AND:
		*result = a & b;
		return true;
	case OP_OR:
		*result = a | b;
		return true;
	case OP_XOR:
		*result = a ^ b;
		return true;
	case OP_PLUS:
		*result = a + b;
		return true;
	case OP_MINUS:
		*result = a - b;
		return true;
	case OP_TIMES:
		*result = a * b;
		return true;
	case OP_DIVIDE:
		*result = signed_b == -1 ? -a : (uint64_t)(signed_b ? signed_a / signed_b : 0);
		return b;
	case OP_MODULO:
		*result = b ? a % b : 0;
		return b;
	case OP_SHIFT_LEFT:
		*result = b < bits ? a << b : 0;
		return true;
	case OP_SHIFT_RIGHT:
		*result = b < bits ? a >> b : 0;
		return true;
	case OP_SHIFT_RIGHT_SIGNED:
		*result = (uint64_t)(signed_a >> MIN(b, 63));
		return true;
	default:
		break;
	}
	int order = COMPARE(signed_a, signed_b);
	const bool outcomes[] = {order == 0, order >= 0, order > 0,
				 order <= 0, order < 0,	 order != 0};

	*result = outcomes[operation - OP_EQUAL];
	return true;
}

static void start_slice(const struct vantage *vantage, struct value *value)
{
	if (!value->width)
		value->width = (uint8_t)word_bits(vantage);
}

bool value_narrow(const struct vantage *vantage, struct value *value, uint32_t width,
		  bool extends_sign)
{
	if (value_is_constant(value)) {
		value->number = extends_sign ? (uint64_t)sign_extend(value->number, width)
					     : low_bits(value->number, width);
		return true;
	}
	if (width >= word_bits(vantage))
		return true;
	start_slice(vantage, value);
	/* Copies of a sign bit that are then cut off are no longer a run of the source's bits. */
	if (!width || value->left || (width > value->width && value->extends_sign && !extends_sign))
		return vantage_fail(vantage, REASON_COMPUTED);
	if (width <= value->width) {
		value->width = (uint8_t)width;
		value->extends_sign = extends_sign;
	}
	return true;
}

static bool shift_left(const struct vantage *vantage, struct value *value, uint64_t count)
{
	start_slice(vantage, value);
	if (count >= word_bits(vantage) - value->left)
		return vantage_fail(vantage, REASON_COMPUTED);
	value->left = (uint8_t)(value->left + count);
	value->width = (uint8_t)MIN(value->width, word_bits(vantage) - value->left);
	return true;
}

static bool shift_right(const struct vantage *vantage, struct value *value, uint64_t count,
			bool extends_sign)
{
	start_slice(vantage, value);
	bool reaches_top = value->left + value->width == word_bits(vantage);

	if (count < value->left || count - value->left >= value->width ||
	    (!reaches_top && value->extends_sign && !extends_sign))
		return vantage_fail(vantage, REASON_COMPUTED);
	count -= value->left;
	value->left = 0;
	value->shift = (uint8_t)(value->shift + count);
	value->width = (uint8_t)(value->width - count);
	if (reaches_top)
		value->extends_sign = extends_sign;
	return true;
}

bool apply_binary(const struct vantage *vantage, enum operation_kind operation, struct value *left,
		  struct value right)
{
	uint32_t bits = word_bits(vantage);

	if (value_is_constant(left) && value_is_constant(&right)) {
		if (!fold(operation, bits, left->number, right.number, &left->number))
			return vantage_fail(vantage, REASON_COMPUTED);
		left->number = low_bits(left->number, bits);
		return true;
	}
	if (value_is_constant(left) && (operation == OP_PLUS || operation == OP_AND)) {
		struct value constant = *left;

		*left = right;
		right = constant;
	}
	if (!value_is_constant(&right))
		return vantage_fail(vantage, REASON_COMPUTED);
	uint64_t number = low_bits(right.number, bits);

	switch (operation) {
	case OP_PLUS:
		return value_add(vantage, left, (int64_t)number);
	case OP_MINUS:
		return value_add(vantage, left, (int64_t)-number);
	case OP_AND:
		if (number & (number + 1))
			return vantage_fail(vantage, REASON_COMPUTED);
		return value_narrow(vantage, left, (uint32_t)__builtin_popcountll(number), false);
	case OP_SHIFT_LEFT:
		return shift_left(vantage, left, number);
	case OP_SHIFT_RIGHT:
	case OP_SHIFT_RIGHT_SIGNED:
		return shift_right(vantage, left, number, operation == OP_SHIFT_RIGHT_SIGNED);
	default:
		return vantage_fail(vantage, REASON_COMPUTED);
	}
}
