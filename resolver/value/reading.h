/* How a probe reads an object: the fetch and its cast, or the reason why it cannot. */
#pragma once

#include "resolver/value/object.h"

struct reading {
	const struct fetch *fetch; /* NULL if there is a reason */
	struct cast cast;
	const char *reason;
	struct field_meaning meaning;
	bool lacks_sign; /* the raw bits of a signed number: the kernel cannot extend them */
};

/*
 * Reads `width` bits of a scalar object, from bit `shift` of its value up. `style` is
 * CAST_UNSIGNED, CAST_SIGNED or CAST_HEX.
 */
struct reading reading_of_number(const struct vantage *vantage, const struct object *object,
				 uint64_t shift, uint64_t width, enum cast_kind style);
/* Reads a value just as a cast says: what the kernel's own syntax means. */
struct reading reading_as_cast(const struct vantage *vantage, const struct value *value,
			       struct cast cast);
/* The same for what is at an address. */
struct reading reading_of_memory(const struct vantage *vantage, struct value address, bool is_user,
				 struct cast cast);

static inline struct reading reading_failed(const struct vantage *vantage)
{
	return (struct reading){.reason = vantage_reason(vantage)};
}

static inline uint64_t object_bits(const struct object *object)
{
	return object->bit_size ? object->bit_size : 8 * object->type.size;
}
