#include "resolver/value/fields.h"

#include <inttypes.h>

#include "resolver/base/text.h"
#include "resolver/value/field_meaning.h"
#include "resolver/value/members.h"

enum {
	/* Up to these sizes in bytes, a struct is given member by member. */
	SMALL_STRUCT = 16,
	SMALL_NAMED_STRUCT = 64,
	MAX_STRUCT_FIELDS = 32,
	MAX_STRUCT_DEPTH = 6,
	FEW_FIELDS = 16,
	MAX_TRIES = 64, /* of members, before one is taken to be readable */
};

/* Own names come before made-up ones, and then earlier fields before later ones. */
static bool must_yield(const field_vec *fields, const struct field *field,
		       const string_vec *variables)
{
	vec_each(other, fields) {
		bool comes_first = other->has_own_name == field->has_own_name ? other < field
									      : other->has_own_name;

		if (comes_first && str_equal(other->name, field->name))
			return true;
	}
	vec_each(variable, variables) {
		if (!field->has_own_name && str_equal(*variable, field->name))
			return true;
	}
	return false;
}

/* Spares holding each of many fields against each other. */
static bool are_names_unique(const field_vec *fields, const string_vec *variables)
{
	struct names names = {0};

	vec_each(field, fields)
		names_add(&names, field->name);
	bool are_unique = names.strings.count == fields->count;

	vec_each(variable, variables) {
		uint32_t number = names_find(&names, *variable);

		are_unique =
			are_unique && (number == NO_INDEX || fields->items[number].has_own_name);
	}
	names_release(&names);
	return are_unique;
}

void make_names_unique(const struct vantage *vantage, field_vec *fields,
		       const string_vec *variables)
{
	if (fields->count > FEW_FIELDS && are_names_unique(fields, variables))
		return;
	vec_each(field, fields) {
		const char *wanted = field->name;

		for (size_t ordinal = 2; must_yield(fields, field, variables); ordinal++) {
			field->has_own_name = false;
			field->name = vantage->dialect->field_name(
				arena_printf(vantage->scratch, "%s_%zu", wanted, ordinal),
				vantage->arena);
		}
	}
}

void add_reading(const struct vantage *vantage, field_vec *fields, struct naming naming,
		 const struct type *type, struct reading reading)
{
	struct arena *arena = vantage->arena;
	struct field field = {
		.expression = naming.expression,
		.fetch = reading.fetch,
		.cast = reading.cast,
		.note = reading.reason,
	};

	if (reading.lacks_sign) {
		field.is_doubtful = true;
		field.note = "it is signed, but the kernel cannot extend the sign of a bitfield: "
			     "these are its raw bits";
		if (!naming.is_users)
			naming.name = arena_printf(vantage->scratch, "%s_bits", naming.name);
	}
	const char *name = vantage->dialect->field_name(naming.name, vantage->scratch);
	bool is_named_as_written = str_equal(name, naming.expression);

	field.name = is_named_as_written ? naming.expression : arena_strdup(arena, name);
	field.has_own_name = naming.is_users || is_named_as_written;
	if (vantage->detail == DETAIL_FULL)
		field.meaning = arena_copy(arena, &reading.meaning, 1, sizeof(reading.meaning));
	if (type && vantage->detail == DETAIL_FULL)
		field.c_type = type_spelling(type, arena);
	vec_push(vantage->scratch, fields, field);
}

static void add_refusal(const struct vantage *vantage, field_vec *fields, struct naming naming,
			const struct object *object, const char *reason)
{
	add_reading(
		vantage, fields, naming, &object->type,
		(struct reading){.reason = reason, .meaning = meaning_of_number(vantage, object)});
}

void remark_fields(const struct vantage *vantage, field_vec *fields, size_t first,
		   const char *remark, bool is_doubtful)
{
	for (size_t i = first; i < fields->count; i++) {
		struct field *field = &fields->items[i];

		if (!field->fetch)
			continue;
		field->note = field->note
				      ? arena_printf(vantage->arena, "%s; %s", field->note, remark)
				      : remark;
		field->is_doubtful |= is_doubtful;
	}
}

bool has_fetch_from(const field_vec *fields, size_t first)
{
	for (size_t i = first; i < fields->count; i++) {
		if (fields->items[i].fetch)
			return true;
	}
	return false;
}

static enum cast_kind natural_style(const struct type *type)
{
	if (type->kind == TYPE_SIGNED)
		return CAST_SIGNED;
	return type->kind == TYPE_UNSIGNED ? CAST_UNSIGNED : CAST_HEX;
}

static struct naming with_suffix(const struct vantage *vantage, struct naming naming,
				 const char *suffix)
{
	naming.name = arena_printf(vantage->scratch, "%s_%s", naming.name, suffix);
	return naming;
}

/* A number of two words comes as two halves, unless one load can take it. */
static void add_number(const struct vantage *vantage, field_vec *fields, struct naming naming,
		       const struct object *object, uint64_t width, enum cast_kind style)
{
	struct reading whole = reading_of_number(vantage, object, 0, width, style);
	uint64_t half = width / 2;

	if (!whole.fetch && half == word_bits(vantage)) {
		struct reading low = reading_of_number(
			vantage, object, 0, half, style == CAST_HEX ? CAST_HEX : CAST_UNSIGNED);
		struct reading high = reading_of_number(vantage, object, half, half, style);

		if (low.fetch || high.fetch) {
			size_t first = fields->count;

			add_reading(vantage, fields, with_suffix(vantage, naming, "lo"),
				    &object->type, low);
			remark_fields(vantage, fields, first, "its low half", false);
			add_reading(vantage, fields, with_suffix(vantage, naming, "hi"),
				    &object->type, high);
			remark_fields(vantage, fields, first + 1, "its high half", false);
			return;
		}
		whole = low;
	}
	if (width == object_bits(object) && !whole.lacks_sign)
		whole.meaning = meaning_of_number(vantage, object);
	add_reading(vantage, fields, naming, &object->type, whole);
}

static bool may_hold_pointers(const struct type *type)
{
	if (type->kind != TYPE_ARRAY && type->kind != TYPE_POINTER)
		return true;
	enum type_kind element = type_target(type).kind;

	return element == TYPE_POINTER || element == TYPE_VOID;
}

/* The kernel keeps many addresses in integers, but none in a __be32. */
static bool may_be_address(const struct vantage *vantage, const struct object *object)
{
	return type_is_scalar(&object->type) && object_bits(object) == word_bits(vantage) &&
	       byte_order_of(vantage, &object->type) == ORDER_NATIVE;
}

static struct reading read_own_bytes(const struct vantage *vantage, const struct object *number,
				     struct cast cast)
{
	struct value address;

	if (!type_is_scalar(&number->type) || number->bit_size ||
	    (cast.kind > CAST_HEX && cast.kind != CAST_CHAR))
		return (struct reading){.reason = "it is neither a pointer nor an array"};
	if (cast.kind != CAST_CHAR && !cast.bits)
		cast.bits = 8;
	if ((uint64_t)MAX(cast.bits, 8) * cast.count > object_bits(number))
		return (struct reading){
			.reason = arena_printf(vantage->arena, "it has only %" PRIu64 " byte%s",
					       number->type.size, plural(number->type.size))};
	if (!object_address(vantage, number, &address))
		return reading_failed(vantage);
	struct reading reading = reading_of_memory(vantage, address, number->is_user, cast);

	reading.meaning = meaning_of_array(vantage, number, reading.cast);
	return reading;
}

/* What the object points to, if it may be an address; else its own memory. */
static struct reading read_contents(const struct vantage *vantage, const struct object *object,
				    struct cast cast)
{
	struct object contents = *object;
	struct value address;

	if (cast.count && (cast.kind == CAST_STRING || cast.kind == CAST_USTRING) &&
	    !may_hold_pointers(&object->type))
		return (struct reading){
			.reason = "string[N] reads N pointers to text, and these are not pointers"};
	if (object->type.kind != TYPE_ARRAY && object->type.kind != TYPE_RECORD) {
		if (!may_be_address(vantage, object))
			return read_own_bytes(vantage, object, cast);
		contents.is_user = false;
		contents.type = (struct type){.kind = TYPE_POINTER, .size = object->type.size};
		contents = object_element(vantage, &contents, 0);
	}
	if (!object_address(vantage, &contents, &address))
		return reading_failed(vantage);
	if (cast.count && !cast.bits && cast.kind <= CAST_HEX && object->type.kind != TYPE_RECORD) {
		uint64_t element = type_target(&object->type).size;

		if (element == 1 || element == 2 || element == 4 || element == 8)
			cast.bits = (uint8_t)(8 * element);
	}
	struct reading reading = reading_of_memory(vantage, address, object->is_user, cast);

	reading.meaning = meaning_of_array(vantage, object, reading.cast);
	return reading;
}

/*
 * Advice must work when it is followed. These say why the bits of an object, or of any number in
 * it, cannot be read; or NULL if they can. Only DETAIL_FULL has notes, so nothing else asks.
 */
static const char *obstacle_to_bits(const struct vantage *vantage, const struct object *object)
{
	field_vec trial = {0};

	if (vantage->detail != DETAIL_FULL)
		return NULL;
	add_number(vantage, &trial, (struct naming){"trial", "trial", false, true}, object,
		   object_bits(object), CAST_HEX);
	return has_fetch_from(&trial, 0) ? NULL : trial.items[0].note;
}

static const char *obstacle_to_parts(const struct vantage *vantage, const struct object *object,
				     size_t *tries)
{
	const char *first = NULL;

	if (vantage->detail != DETAIL_FULL || ++*tries > MAX_TRIES)
		return NULL;
	if (object->type.kind == TYPE_ARRAY) {
		for (uint64_t i = 0; i < MIN(MAX(object->type.length, 1), SMALL_STRUCT); i++) {
			struct object element = object_element(vantage, object, (int64_t)i);

			if (!(first = obstacle_to_parts(vantage, &element, tries)))
				break;
		}
		return first;
	}
	if (object->type.kind != TYPE_RECORD)
		return obstacle_to_bits(vantage, object);
	member_vec members = record_members(vantage, &object->type);

	vec_each(member, &members) {
		struct object inner = record_member_object(vantage, object, member);
		const char *obstacle = obstacle_to_parts(vantage, &inner, tries);

		if (!obstacle)
			return NULL;
		first = first ?: obstacle;
	}
	return first ?: "a struct with no members";
}

/* A member's field has a name that no list of values would take, so advice has to spell it. */
static const char *advice_for(const struct vantage *vantage, struct naming naming,
			      const char *advice)
{
	if (naming.is_users || str_equal(naming.name, naming.expression) ||
	    vantage->detail != DETAIL_FULL)
		return advice;
	return arena_printf(vantage->arena, "%s; write it as '%s'", advice, naming.expression);
}

static const char *advice_on_parts(const struct vantage *vantage, struct naming naming,
				   const struct object *object, const char *advice)
{
	return obstacle_to_parts(vantage, object, &(size_t){0})
		       ?: advice_for(vantage, naming, advice);
}

static const char *advice_on_array(const struct vantage *vantage, struct naming naming,
				   const struct object *array)
{
	struct cast bytes = {CAST_HEX, 8, .count = (uint8_t)MIN(array->type.size ?: 16, 16)};

	if (!read_contents(vantage, array, bytes).fetch)
		return advice_on_parts(vantage, naming, array, "an array: name an element");
	return advice_for(
		vantage, naming,
		arena_printf(vantage->arena,
			     "an array: name an element, or give a type such as ':x8[%u]'",
			     bytes.count));
}

static const char *advice_on_float(const struct vantage *vantage, struct naming naming,
				   const struct object *number)
{
	bool is_spelled = naming.is_users || str_equal(naming.name, naming.expression);

	return obstacle_to_bits(vantage, number)
		       ?: arena_printf(vantage->arena,
				       "a probe has no floating-point types; '%s:x' gives its bits",
				       is_spelled ? "" : naming.expression);
}

static struct reading read_array(const struct vantage *vantage, struct naming naming,
				 const struct object *array)
{
	struct type element = type_target(&array->type);
	const char *name = debug_name(element.plain);

	if (name && str_equal(name, "char"))
		return read_contents(vantage, array, (struct cast){.kind = CAST_STRING});
	if (!type_is_scalar(&element) || element.size > 8 || !array->type.length ||
	    array->type.length > MAX_ARRAY_LENGTH)
		return (struct reading){.reason = advice_on_array(vantage, naming, array)};
	return read_contents(vantage, array,
			     (struct cast){.kind = natural_style(&element),
					   .count = (uint8_t)array->type.length});
}

static bool is_all_missing(const struct object *object)
{
	vec_each(piece, &object->pieces) {
		if (piece->kind != PIECE_MISSING)
			return false;
	}
	return true;
}

static struct naming member_naming(const struct vantage *vantage, struct naming outer,
				   const char *member)
{
	const char *opening = *outer.expression == '*' || *outer.expression == '&' ? "(" : "";

	return (struct naming){
		.name = arena_printf(vantage->scratch, "%s_%s", outer.name, member),
		.expression = arena_printf(vantage->arena, "%s%s%s.%s", opening, outer.expression,
					   *opening ? ")" : "", member),
		.is_explicit = outer.is_explicit,
	};
}

struct expansion {
	field_vec *fields;
	size_t room;
	size_t depth;
};

static void add_natural(const struct vantage *vantage, struct expansion *expansion,
			struct naming naming, const struct object *object);

static void add_record(const struct vantage *vantage, struct expansion *expansion,
		       struct naming naming, const struct object *record)
{
	member_vec members = record_members(vantage, &record->type);

	if (!members.count || members.count > expansion->room ||
	    expansion->depth == MAX_STRUCT_DEPTH ||
	    record->type.size > (naming.is_explicit ? SMALL_NAMED_STRUCT : SMALL_STRUCT)) {
		add_refusal(vantage, expansion->fields, naming, record,
			    members.count ? advice_on_parts(vantage, naming, record,
							    "a struct: name its members")
					  : "a struct with no members");
		return;
	}
	expansion->room -= members.count;
	expansion->depth++;
	vec_each(member, &members) {
		struct object object = record_member_object(vantage, record, member);

		add_natural(vantage, expansion, member_naming(vantage, naming, member->name),
			    &object);
	}
	expansion->depth--;
}

static void add_natural(const struct vantage *vantage, struct expansion *expansion,
			struct naming naming, const struct object *object)
{
	field_vec *fields = expansion->fields;
	enum type_kind kind = object->type.kind;

	if (is_all_missing(object))
		add_refusal(vantage, fields, naming, object, object->pieces.items[0].reason);
	else if (type_is_scalar(&object->type))
		add_number(vantage, fields, naming, object, object_bits(object),
			   natural_style(&object->type));
	else if (kind == TYPE_RECORD)
		add_record(vantage, expansion, naming, object);
	else if (kind == TYPE_ARRAY && naming.is_explicit)
		add_reading(vantage, fields, naming, &object->type,
			    read_array(vantage, naming, object));
	else if (kind == TYPE_ARRAY)
		add_refusal(vantage, fields, naming, object,
			    vantage->detail != DETAIL_FULL ||
					    read_array(vantage, naming, object).fetch
				    ? advice_for(vantage, naming, "an array: ask for it by name")
				    : advice_on_array(vantage, naming, object));
	else if (kind == TYPE_FLOAT)
		add_refusal(vantage, fields, naming, object,
			    advice_on_float(vantage, naming, object));
	else if (object->type.is_too_deep)
		add_refusal(vantage, fields, naming, object,
			    arena_printf(vantage->arena,
					 "its type has more than %d typedefs and qualifiers, which "
					 "is the limit",
					 MAX_TYPE_DEPTH - 1));
	else
		add_refusal(vantage, fields, naming, object,
			    "it has no type that a probe can read");
}

/* Reads a whole word or a byte, and has the kernel show it in another way. */
static struct reading read_shown_as(const struct vantage *vantage, const struct object *object,
				    struct cast cast)
{
	uint64_t width = cast.kind == CAST_CHAR ? 8 : word_bits(vantage);
	struct reading number = reading_of_number(vantage, object, 0, width, CAST_UNSIGNED);

	if (!number.fetch)
		return number;
	const struct fetch *fetch = number.fetch;
	bool is_users = fetch->depth && fetch->loads[fetch->depth - 1].is_user;

	if (number.cast.kind != CAST_UNSIGNED || number.cast.bits != width ||
	    (cast.kind == CAST_SYMSTR && (fetch->base <= FETCH_MASK || is_users)))
		return (struct reading){.reason = "it cannot be read as that type here"};
	return reading_as_cast(vantage, &(struct value){.base = BASE_FETCH, .start = fetch}, cast);
}

static void add_cast(const struct vantage *vantage, field_vec *fields, struct naming naming,
		     const struct object *object, struct cast cast)
{
	uint64_t bits = object_bits(object);
	size_t first = fields->count;

	if (cast.count || cast.kind == CAST_STRING || cast.kind == CAST_USTRING) {
		add_reading(vantage, fields, naming, &object->type,
			    read_contents(vantage, object, cast));
		if (object->type.kind != TYPE_POINTER && (uint64_t)cast.bits * cast.count == bits &&
		    may_be_address(vantage, object))
			remark_fields(
				vantage, fields, first,
				"it is followed as a pointer, since it has that size; with '&' "
				"in front, these are its own bytes",
				true);
	} else if (cast.kind == CAST_BITFIELD) {
		add_reading(vantage, fields, naming, &object->type,
			    reading_of_number(vantage, object, cast.bit_offset, cast.bit_width,
					      CAST_UNSIGNED));
	} else if (cast.kind > CAST_HEX) {
		add_reading(vantage, fields, naming, &object->type,
			    read_shown_as(vantage, object, cast));
	} else if (!type_is_scalar(&object->type) && cast.bits && cast.bits < bits) {
		/* Of an array or a struct, the first bytes rather than the low ones. */
		struct object head = *object;

		head.bit_size = cast.bits;
		add_number(vantage, fields, naming, &head, cast.bits, cast.kind);
	} else {
		add_number(vantage, fields, naming, object, cast.bits ? MIN(cast.bits, bits) : bits,
			   cast.kind);
		if (cast.bits > bits && !object->bit_size)
			remark_fields(vantage, fields, first,
				      arena_printf(vantage->arena,
						   "it has only %" PRIu64
						   " bits, so no more are read",
						   bits),
				      true);
	}
}

static void remark_pointers(const struct vantage *vantage, field_vec *fields, size_t first)
{
	for (size_t i = first; i < fields->count && vantage->detail == DETAIL_FULL; i++) {
		struct field *field = &fields->items[i];

		if (field->fetch && !field->note && field->cast.kind != CAST_STRING &&
		    field->cast.kind != CAST_USTRING)
			field->note = "follows a pointer: if that is not valid, the kernel records "
				      "leftover bytes and does not say so";
	}
}

void add_object(const struct vantage *vantage, field_vec *fields, struct naming naming,
		const struct object *object, struct cast cast)
{
	struct expansion expansion = {fields, MAX_STRUCT_FIELDS, 0};
	size_t first = fields->count;

	if (cast.kind == CAST_NONE && !cast.count)
		add_natural(vantage, &expansion, naming, object);
	else
		add_cast(vantage, fields, naming, object, cast);
	if (object->is_behind_pointer)
		remark_pointers(vantage, fields, first);
}

void add_member_list(const struct vantage *vantage, field_vec *fields, struct naming naming,
		     const struct object *object)
{
	bool is_pointer = object->type.kind == TYPE_POINTER;
	struct object record = is_pointer ? object_element(vantage, object, 0) : *object;
	member_vec members = {0};

	if (record.type.kind == TYPE_RECORD)
		members = record_members(vantage, &record.type);
	if (is_pointer || !members.count)
		add_object(vantage, fields, naming, object, (struct cast){0});
	vec_each(member, &members) {
		struct object inner = record_member_object(vantage, &record, member);
		struct expansion expansion = {fields, 0, 0};
		size_t first = fields->count;

		add_natural(vantage, &expansion, member_naming(vantage, naming, member->name),
			    &inner);
		if (inner.is_behind_pointer)
			remark_pointers(vantage, fields, first);
	}
}
