/*
 * A type tells of enumerators, byte order and pointers for certain. That a number is an errno, an
 * address or a port only its name tells, by the kernel's habits. Where a habit is a loose one, the
 * meaning is marked as a guess.
 */
#include "resolver/value/field_meaning.h"

#include <fnmatch.h>

#include "resolver/base/str.h"

static const char *const status_names[] = {"ret",   "retval", "rc",	 "rv",	  "err",
					   "error", "*_err",  "*_error", "*_ret", NULL};
static const char *const ipv4_names[] = {"*[sd]addr", "s_addr",	 "ip",	 "[sdt]ip", "*_ip",
					 "*ip_addr",  "*ipaddr", "*gw4", NULL};
static const char *const loose_ipv4_names[] = {"*addr", "*address", "src", "dst", "*gateway", NULL};
static const char *const ipv6_names[] = {"u6_addr*", "__u6_addr*", NULL};
static const char *const port_names[] = {"port", "[sd]port", "*_port", "*_[sd]port", NULL};
static const char *const bool_types[] = {"_Bool", "bool", NULL};
static const char *const big_types[] = {"__be[136][624]", "in_addr_t", "in_port_t", NULL};
static const char *const little_types[] = {"__le[136][624]", NULL};

static bool is_like(const char *name, const char *const *patterns)
{
	for (; name && *patterns; patterns++) {
		if (fnmatch(*patterns, name, 0) == 0)
			return true;
	}
	return false;
}

enum byte_order byte_order_of(const struct vantage *vantage, const struct type *type)
{
	string_vec names = type_aliases(type, vantage->scratch);

	vec_each(name, &names) {
		if (is_like(*name, big_types))
			return ORDER_BIG;
		if (is_like(*name, little_types))
			return ORDER_LITTLE;
	}
	return ORDER_NATIVE;
}

static void judge_network_number(const char *name, struct field_meaning *meaning)
{
	if (meaning->size == 2 && is_like(name, port_names)) {
		meaning->kind = MEANING_PORT;
	} else if (meaning->size == 4 && is_like(name, ipv4_names)) {
		meaning->kind = MEANING_IPV4;
	} else if (meaning->size == 4 && is_like(name, loose_ipv4_names)) {
		meaning->kind = MEANING_IPV4;
		meaning->is_guess = true;
	}
}

/* A negative parameter or member is seldom an error, unless its name says so: think of AT_FDCWD. */
static void judge_signed_number(const struct vantage *vantage, const struct object *object,
				struct field_meaning *meaning)
{
	bool is_status = object->role == ROLE_RESULT || is_like(object->name, status_names);

	if (meaning->size < 4 || (!is_status && object->role != ROLE_LOCAL))
		return;
	meaning->kind = MEANING_STATUS;
	meaning->is_guess = !is_status || vantage->image->kind == IMAGE_PROGRAM;
}

struct field_meaning meaning_of_number(const struct vantage *vantage, const struct object *object)
{
	const struct type *type = &object->type;

	if (vantage->detail != DETAIL_FULL || !type_is_scalar(type) || type->size > 8)
		return (struct field_meaning){0};
	struct field_meaning meaning = {
		.size = (uint8_t)type->size,
		.order = object->bit_size ? ORDER_NATIVE : byte_order_of(vantage, type),
		.enumerators = type_enumerators(type, vantage->arena),
	};

	if (meaning.enumerators.count)
		meaning.kind = MEANING_ENUM;
	else if (type->kind == TYPE_POINTER && (type->declared.unit || type->is_cast))
		meaning.kind = type_target(type).kind == TYPE_FUNCTION ? MEANING_FUNCTION
								       : MEANING_POINTER;
	else if (is_like(debug_name(type->plain), bool_types))
		meaning.kind = MEANING_BOOL;
	else if (meaning.order == ORDER_BIG)
		judge_network_number(object->name, &meaning);
	else if (type->kind == TYPE_SIGNED)
		judge_signed_number(vantage, object, &meaning);
	return meaning;
}

static bool is_struct(const struct type *type, const char *name)
{
	return type->kind == TYPE_RECORD && str_equal(debug_name(type->plain) ?: "", name);
}

struct field_meaning meaning_of_array(const struct vantage *vantage, const struct object *object,
				      struct cast cast)
{
	struct object element = {.type = object->type, .name = object->name};
	uint8_t size = cast.bits / 8;

	if (vantage->detail != DETAIL_FULL || !cast.count || cast.kind > CAST_HEX)
		return (struct field_meaning){0};
	if (element.type.kind == TYPE_ARRAY || element.type.kind == TYPE_POINTER)
		element.type = type_target(&element.type);
	if (size * cast.count == 16 &&
	    (is_struct(&element.type, "in6_addr") || is_like(object->name, ipv6_names)))
		return (struct field_meaning){.kind = MEANING_IPV6, .size = size};
	struct field_meaning each = meaning_of_number(vantage, &element);

	if (size * cast.count == 4 &&
	    (is_struct(&element.type, "in_addr") || each.kind == MEANING_IPV4))
		return (struct field_meaning){
			.kind = MEANING_IPV4, .size = size, .is_guess = each.is_guess};
	return each.size == size ? each : (struct field_meaning){0};
}
