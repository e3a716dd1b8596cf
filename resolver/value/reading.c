#include "resolver/value/reading.h"

#include "resolver/value/fetching.h"

static struct reading refuse(const char *reason)
{
	return (struct reading){.reason = reason};
}

static bool is_whole_type(uint64_t bits)
{
	return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static uint8_t type_bits_for(uint64_t bits)
{
	uint8_t size = 8;

	while (size < bits && size < 64)
		size *= 2;
	return size;
}

static bool check_ability(const struct vantage *vantage, struct cast cast)
{
	const struct abilities *abilities = rules_abilities(vantage->rules);
	bool is_program = vantage->image->kind == IMAGE_PROGRAM;

	if (cast.kind == CAST_SYMSTR && is_program)
		return vantage_fail(vantage,
				    "the kernel does not know a program's symbols; try 'x'");
	if (cast.kind == CAST_CHAR && is_program && !abilities->char_type)
		return vantage_fail(vantage,
				    "the 'char' type takes Linux 6.4, and " PROGRAM_KERNEL_HINT
				    "; or try 'u8'");
	if (cast.count && !abilities->arrays)
		return vantage_fail(vantage, "this kernel has no array types");
	if (cast.kind == CAST_USTRING && !abilities->user_memory)
		return vantage_fail(vantage, "this kernel has no 'ustring' type; try 'string'");
	if (cast.kind == CAST_SYMSTR && !abilities->symstr_type)
		return vantage_fail(vantage, "this kernel has no 'symstr' type; try 'symbol'");
	if (cast.kind == CAST_CHAR && !abilities->char_type)
		return vantage_fail(vantage, "this kernel has no 'char' type; try 'u8'");
	return true;
}

static bool check_cast(const struct vantage *vantage, const struct value *value, struct cast cast)
{
	bool is_string = cast.kind == CAST_STRING || cast.kind == CAST_USTRING;
	bool is_user = value->depth && value->loads[value->depth - 1].is_user &&
		       vantage->image->kind != IMAGE_PROGRAM;
	bool is_bare = value->base == BASE_FETCH && !value->depth && !value->start->depth;

	if ((is_string || cast.count) && !value->depth)
		return vantage_fail(vantage, "a string or an array must be in memory");
	if (cast.count && !is_string && is_user)
		return vantage_fail(
			vantage,
			"the kernel has no arrays of numbers in user memory; ask for single "
			"elements");
	if (cast.kind == CAST_SYMSTR && (cast.count || value->base == BASE_CONSTANT || is_user ||
					 (is_bare && value->start->base == FETCH_STACK)))
		return vantage_fail(
			vantage,
			"the kernel takes 'symstr' only of one register or word of its own memory");
	if (cast.kind == CAST_SYMSTR && is_bare && value->start->base == FETCH_ARGUMENT &&
	    vantage->spot->kind == SPOT_RETURN)
		return vantage_fail(
			vantage,
			"the kernel takes no 'symstr' of a parameter at a return; try 'symbol'");
	if (cast.kind == CAST_BITFIELD && cast.count)
		return vantage_fail(vantage, "the kernel has no arrays of bitfields");
	if (cast.bits > word_bits(vantage) && !value->depth &&
	    !(value_is_constant(value) && value->number <= UINT32_MAX))
		return vantage_fail(vantage,
				    "a register or a constant has only 32 bits on this target");
	return true;
}

/* Fills in what a cast leaves open, and falls back where an old kernel shows the same otherwise. */
static struct cast settle_cast(const struct vantage *vantage, struct cast cast)
{
	const struct abilities *abilities = rules_abilities(vantage->rules);

	if (cast.kind == CAST_NONE || (cast.kind == CAST_SYMBOL && !abilities->symbol_type))
		cast.kind = CAST_HEX;
	if (cast.kind == CAST_HEX && !abilities->hex_types)
		cast.kind = CAST_UNSIGNED;
	if (cast.kind == CAST_USTRING && vantage->image->kind == IMAGE_PROGRAM)
		cast.kind = CAST_STRING;
	if (cast.kind <= CAST_HEX && !cast.bits)
		cast.bits = (uint8_t)word_bits(vantage);
	return cast;
}

struct reading reading_as_cast(const struct vantage *vantage, const struct value *value,
			       struct cast cast)
{
	struct fetch fetch;

	cast = settle_cast(vantage, cast);
	if (!check_ability(vantage, cast) || !check_cast(vantage, value, cast) ||
	    !value_to_fetch(vantage, value, &fetch))
		return reading_failed(vantage);
	/* The kernel parses a constant as a long. */
	if (value_is_constant(value) && cast.kind == CAST_SIGNED &&
	    cast.bits <= word_bits(vantage)) {
		fetch.number = sign_extend(value->number, cast.bits);
	} else if (value_is_constant(value) && cast.kind != CAST_SIGNED && fetch.number < 0) {
		fetch.base = FETCH_MASK;
		fetch.number = (int64_t)low_bits(value->number, word_bits(vantage));
	}
	if (!vantage->dialect->check_fetch(&fetch, cast, vantage->error))
		return reading_failed(vantage);
	return (struct reading){.fetch = arena_copy(vantage->arena, &fetch, 1, sizeof(fetch)),
				.cast = cast};
}

struct reading reading_of_memory(const struct vantage *vantage, struct value address, bool is_user,
				 struct cast cast)
{
	/* 'ustring' says so by itself. */
	if (is_user && cast.kind == CAST_STRING && !cast.count)
		cast.kind = CAST_USTRING;
	if (!value_load(vantage, &address, is_user && (cast.kind != CAST_USTRING || cast.count)))
		return reading_failed(vantage);
	return reading_as_cast(vantage, &address, cast);
}

static struct cast bitfield(uint64_t width, uint64_t shift, uint8_t container)
{
	return (struct cast){CAST_BITFIELD, container, (uint8_t)width, (uint8_t)shift, 0};
}

static struct reading mark_sign(struct reading reading, enum cast_kind style)
{
	reading.lacks_sign = reading.fetch && style == CAST_SIGNED;
	return reading;
}

/* `first` counts bits from the address, in memory order. */
static struct reading read_memory_bits(const struct vantage *vantage, struct value address,
				       bool is_user, uint64_t first, uint64_t width,
				       enum cast_kind style)
{
	struct cast cast = {.kind = style, .bits = (uint8_t)width};
	uint64_t start = first;

	if (first % 8 || !is_whole_type(width)) {
		/* An aligned container never reaches into another page. */
		uint8_t container = type_bits_for(width);

		while (container < 64 && first % container + width > container)
			container *= 2;
		start = first - first % (first % container + width > container ? 8 : container);
		if (first - start + width > container)
			return refuse("it spans more than the 64 bits that a probe can load");
		cast = bitfield(width,
				vantage->image->big_endian ? container - (first - start) - width
							   : first - start,
				container);
	}
	if (!value_add(vantage, &address, (int64_t)start / 8))
		return reading_failed(vantage);
	struct reading reading = reading_of_memory(vantage, address, is_user, cast);

	return cast.kind == CAST_BITFIELD ? mark_sign(reading, style) : reading;
}

static struct reading read_constant(const struct vantage *vantage, uint64_t bits, uint64_t width,
				    enum cast_kind style)
{
	struct value value = value_constant(
		style == CAST_SIGNED ? (uint64_t)sign_extend(bits, width) : low_bits(bits, width));

	return reading_as_cast(vantage, &value,
			       (struct cast){.kind = style, .bits = type_bits_for(width)});
}

static struct reading read_value_bits(const struct vantage *vantage, struct value value,
				      uint64_t shift, uint64_t width, enum cast_kind style)
{
	uint32_t word = word_bits(vantage);

	if (value_is_constant(&value) && shift + width <= 64)
		return read_constant(vantage, value.number >> shift, width, style);
	if (shift + width > word)
		return refuse("the DWARF gives only one word of it");
	if (value.left || (value.width && shift >= value.width))
		return refuse(REASON_COMPUTED);
	/* The upper bits are only an extension, so the narrower number is the same number. */
	if (value.width && shift + width > value.width) {
		if (value.extends_sign && style != CAST_SIGNED)
			return refuse(REASON_COMPUTED);
		if (!value.extends_sign && style == CAST_SIGNED)
			style = CAST_UNSIGNED;
		width = value.width - shift;
	}
	shift += value.shift;
	value.width = value.shift = 0;
	if (value.depth && !value.addend)
		return read_memory_bits(vantage, value_address(value), false,
					vantage->image->big_endian ? word - shift - width : shift,
					width, style);
	if (!shift && is_whole_type(width))
		return reading_as_cast(vantage, &value,
				       (struct cast){.kind = style, .bits = (uint8_t)width});
	return mark_sign(reading_as_cast(vantage, &value,
					 bitfield(width, shift, type_bits_for(shift + width))),
			 style);
}

static struct reading read_bytes(const struct vantage *vantage, struct piece piece, uint64_t width,
				 enum cast_kind style)
{
	bool big_endian = vantage->image->big_endian;
	uint64_t bits = 0;

	if (piece.start + width > 8 * (uint64_t)piece.bytes.size ||
	    (big_endian && piece.size != 8 * (uint64_t)piece.bytes.size))
		return refuse("the DWARF gives only a part of it");
	for (uint64_t i = 0; i < width; i++) {
		uint64_t at = piece.start + (big_endian ? i : width - 1 - i);

		bits = bits << 1 |
		       (piece.bytes.data[at / 8] >> (big_endian ? 7 - at % 8 : at % 8) & 1);
	}
	return read_constant(vantage, bits, width, style);
}

struct reading reading_of_number(const struct vantage *vantage, const struct object *object,
				 uint64_t shift, uint64_t width, enum cast_kind style)
{
	const struct image *image = vantage->image;

	if (!width || width > 64 || shift + width > object_bits(object))
		return refuse("it has no size that a probe can read");
	struct piece piece = object_piece(
		object, image->big_endian ? object_bits(object) - shift - width : shift, width);

	switch (piece.kind) {
	case PIECE_MEMORY:
		return read_memory_bits(vantage, piece.value, object->is_user, piece.start, width,
					style);
	case PIECE_VALUE:
		if (image->big_endian && piece.size < word_bits(vantage) &&
		    piece.size != object_bits(object) && !image->arch->small_struct_is_low &&
		    !value_is_constant(&piece.value))
			return refuse("the DWARF does not say where in the register it is");
		return read_value_bits(vantage, piece.value,
				       image->big_endian ? piece.size - piece.start - width
							 : piece.start,
				       width, style);
	case PIECE_BYTES:
		return read_bytes(vantage, piece, width, style);
	case PIECE_POINTER:
		return refuse("the pointer was optimised out, but not what it points to: put '*' "
			      "in front, or name a member");
	default:
		return refuse(piece.reason);
	}
}
