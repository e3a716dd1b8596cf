#include "resolver/value/arithmetic.h"

bool is_binary_operation(uint8_t operation)
{
	if (operation == DW_OP_neg || operation == DW_OP_not || operation == DW_OP_plus_uconst)
		return false;
	return (operation >= DW_OP_and && operation <= DW_OP_xor) ||
	       (operation >= DW_OP_eq && operation <= DW_OP_ne);
}

const char *apply_unary(const struct vantage *vantage, uint8_t operation, struct value *value)
{
	uint64_t number = value->number;

	if (!value_is_constant(value))
		return REASON_COMPUTED;
	if (operation == DW_OP_not)
		number = ~number;
	else if (operation == DW_OP_neg || sign_extend(number, word_bits(vantage)) < 0)
		number = -number;
	value->number = low_bits(number, word_bits(vantage));
	return NULL;
}

static bool fold(uint8_t operation, uint32_t bits, uint64_t a, uint64_t b, uint64_t *result)
{
	int64_t signed_a = sign_extend(a, bits);
	int64_t signed_b = sign_extend(b, bits);

	a = low_bits(a, bits);
	b = low_bits(b, bits);
	switch (operation) {
	case DW_OP_and:
		*result = a & b;
		return true;
	case DW_OP_or:
		*result = a | b;
		return true;
	case DW_OP_xor:
		*result = a ^ b;
		return true;
	case DW_OP_plus:
		*result = a + b;
		return true;
	case DW_OP_minus:
		*result = a - b;
		return true;
	case DW_OP_mul:
		*result = a * b;
		return true;
	case DW_OP_div:
		*result = signed_b == -1 ? -a : (uint64_t)(signed_b ? signed_a / signed_b : 0);
		return b;
	case DW_OP_mod:
		*result = b ? a % b : 0;
		return b;
	case DW_OP_shl:
		*result = b < bits ? a << b : 0;
		return true;
	case DW_OP_shr:
		*result = b < bits ? a >> b : 0;
		return true;
	case DW_OP_shra:
		*result = (uint64_t)(signed_a >> MIN(b, 63));
		return true;
	default:
		break;
	}
	int order = COMPARE(signed_a, signed_b);
	const bool outcomes[] = {order == 0, order >= 0, order > 0,
				 order <= 0, order < 0,	 order != 0};

	*result = outcomes[operation - DW_OP_eq];
	return true;
}

static void start_slice(const struct vantage *vantage, struct value *value)
{
	if (!value->width)
		value->width = (uint8_t)word_bits(vantage);
}

const char *value_narrow(const struct vantage *vantage, struct value *value, uint32_t width,
			 bool extends_sign)
{
	if (value_is_constant(value)) {
		value->number = extends_sign ? (uint64_t)sign_extend(value->number, width)
					     : low_bits(value->number, width);
		return NULL;
	}
	if (width >= word_bits(vantage))
		return NULL;
	start_slice(vantage, value);
	/* Copies of a sign bit that are then cut off are no longer a run of the source's bits. */
	if (!width || value->left || (width > value->width && value->extends_sign && !extends_sign))
		return REASON_COMPUTED;
	if (width <= value->width) {
		value->width = (uint8_t)width;
		value->extends_sign = extends_sign;
	}
	return NULL;
}

static const char *shift_left(const struct vantage *vantage, struct value *value, uint64_t count)
{
	start_slice(vantage, value);
	if (count >= word_bits(vantage) - value->left)
		return REASON_COMPUTED;
	value->left = (uint8_t)(value->left + count);
	value->width = (uint8_t)MIN(value->width, word_bits(vantage) - value->left);
	return NULL;
}

static const char *shift_right(const struct vantage *vantage, struct value *value, uint64_t count,
			       bool extends_sign)
{
	start_slice(vantage, value);
	bool reaches_top = value->left + value->width == word_bits(vantage);

	if (count < value->left || count - value->left >= value->width ||
	    (!reaches_top && value->extends_sign && !extends_sign))
		return REASON_COMPUTED;
	count -= value->left;
	value->left = 0;
	value->shift = (uint8_t)(value->shift + count);
	value->width = (uint8_t)(value->width - count);
	if (reaches_top)
		value->extends_sign = extends_sign;
	return NULL;
}

const char *apply_binary(const struct vantage *vantage, uint8_t operation, struct value *left,
			 struct value right)
{
	uint32_t bits = word_bits(vantage);

	if (value_is_constant(left) && value_is_constant(&right)) {
		if (!fold(operation, bits, left->number, right.number, &left->number))
			return REASON_COMPUTED;
		left->number = low_bits(left->number, bits);
		return NULL;
	}
	if (value_is_constant(left) && (operation == DW_OP_plus || operation == DW_OP_and)) {
		struct value constant = *left;

		*left = right;
		right = constant;
	}
	if (!value_is_constant(&right))
		return REASON_COMPUTED;
	uint64_t number = low_bits(right.number, bits);

	switch (operation) {
	case DW_OP_plus:
		return value_add(vantage, left, (int64_t)number);
	case DW_OP_minus:
		return value_add(vantage, left, (int64_t)-number);
	case DW_OP_and:
		if (number & (number + 1))
			return REASON_COMPUTED;
		return value_narrow(vantage, left, (uint32_t)__builtin_popcountll(number), false);
	case DW_OP_shl:
		return shift_left(vantage, left, number);
	case DW_OP_shr:
	case DW_OP_shra:
		return shift_right(vantage, left, number, operation == DW_OP_shra);
	default:
		return REASON_COMPUTED;
	}
}
