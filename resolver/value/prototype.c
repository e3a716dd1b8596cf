/*
 * A parameter's place follows from the shapes of the result and of the parameters before it. Debug
 * info that gives only prototypes does not tell of `packed` and `aligned`, which conventions heed.
 * So a struct is taken to be aligned as its members are, and nothing is said from the first one
 * whose layout shows otherwise.
 */
#include "resolver/value/prototype.h"

#include "arch/passing.h"
#include "resolver/value/linkage.h"

enum {
	MAX_SHAPE_PARTS = 4096,
	MAX_SHAPE_DEPTH = 16,
};

#define REASON_NOT_AT_ENTRY "without DWARF, a parameter's place is known only at the entry"

struct measuring {
	const struct vantage *vantage;
	size_t parts;
};

static uint64_t alignment_of(struct measuring *measuring, struct type type, size_t depth);

static uint64_t round_up(uint64_t number, uint64_t unit)
{
	return (number + unit - 1) / unit * unit;
}

static uint64_t record_alignment(struct measuring *measuring, struct type record, size_t depth)
{
	type_part_vec parts =
		record.plain.unit->reader->type_parts(record.plain, measuring->vantage->scratch);
	uint64_t widest = 1;
	uint64_t end = 0; /* in bits */

	measuring->parts += parts.count;
	vec_each(part, &parts) {
		struct type type = type_from(part->type);
		uint64_t alignment = alignment_of(measuring, type, depth + 1);

		if (!alignment || (!part->bit_size && part->bit_offset % (8 * alignment)))
			return 0;
		/* A gap that is wider than need be shows an attribute; a bitfield's may be meant.
		 */
		if (!part->bit_size && part->bit_offset > round_up(end, 8 * alignment))
			return 0;
		widest = MAX(widest, alignment);
		end = MAX(end, part->bit_offset + (part->bit_size ?: 8 * type.size));
	}
	return round_up(end, 8 * widest) == 8 * record.size ? widest : 0;
}

/* 0 unless it is made of integers and pointers, laid out as C does by itself. */
static uint64_t alignment_of(struct measuring *measuring, struct type type, size_t depth)
{
	const struct arch *arch = measuring->vantage->image->arch;

	type = type_completed(measuring->vantage, type);
	if (depth > MAX_SHAPE_DEPTH || measuring->parts > MAX_SHAPE_PARTS || type.is_incomplete)
		return 0;
	if (type.kind == TYPE_ARRAY && depth)
		return alignment_of(measuring, type_target(&type), depth + 1);
	if (type.kind == TYPE_RECORD)
		return record_alignment(measuring, type, depth);
	if (!type_is_scalar(&type) || type.size > 2 * (uint64_t)arch->word_size)
		return 0;
	return arch->convention->aligns_to_words ? MIN(type.size, arch->word_size) : type.size;
}

static bool measure(const struct vantage *vantage, struct debug_ref declared,
		    struct argument_shape *shape)
{
	struct measuring measuring = {.vantage = vantage};
	struct type type = type_from(declared);

	*shape = (struct argument_shape){type.size, alignment_of(&measuring, type, 0),
					 type.kind == TYPE_RECORD};
	return shape->alignment;
}

/* Only its size counts, once it is too large for any registers. */
static bool measure_result(const struct vantage *vantage, struct debug_ref declared,
			   struct argument_shape *shape)
{
	const struct arch *arch = vantage->image->arch;

	if (measure(vantage, declared, shape) || type_from(declared).kind == TYPE_VOID ||
	    (shape->is_record && shape->size > 8 * (uint64_t)arch->word_size))
		return true;
	return vantage_fail(vantage, "it is not known how the result is returned, which may shift "
				     "the parameters");
}

static bool unknown_passing(const struct vantage *vantage, const struct type_part *parameter)
{
	return vantage_fail(vantage,
			    "its place depends on how '%s' is passed, and the type does not tell",
			    parameter->name ?: "a parameter without a name");
}

/* How a routine is called. Each of its sites asks about each parameter, so its body keeps this. */
struct call_layout {
	VEC(struct passed) passed; /* for the first parameters */
	const char *problem;	   /* why there is no more */
	bool is_disproved;
};

/* False unless it gets through all of them. */
static bool pass_all(const struct vantage *vantage, const type_part_vec *parameters,
		     struct passing *passing, struct call_layout *layout)
{
	layout->passed.count = 0;
	vec_each(parameter, parameters) {
		struct argument_shape shape;
		struct passed passed;

		if (!measure(vantage, parameter->type, &shape) ||
		    !passing_next(passing, shape, &passed))
			return unknown_passing(vantage, parameter);
		vec_push(&vantage->body->arena, &layout->passed, passed);
	}
	return true;
}

static uint64_t spare_registers(const struct passing *passing)
{
	const struct convention *convention = passing->arch->convention;
	uint64_t spare = 0;

	for (size_t i = passing->next_register; i < convention->register_count; i++)
		spare |= UINT64_C(1) << convention->registers[i];
	return spare;
}

static bool lay_out(const struct vantage *vantage, struct call_layout *layout)
{
	const struct arch *arch = vantage->image->arch;
	struct debug_ref function = body_routine(vantage->body)->ref;
	struct debug_ref prototype = function.unit->reader->prototype(function);
	struct type_link link = debug_type_link(prototype);
	struct argument_shape result;

	if (!measure_result(vantage, link.target, &result))
		return false;
	type_part_vec parameters = function.unit->reader->type_parts(prototype, vantage->scratch);
	struct passing passing = passing_start(arch, result, true);
	bool is_whole = pass_all(vantage, &parameters, &passing, layout);

	layout->is_disproved = is_whole && !link.is_variadic &&
			       linkage_reads_early(vantage, spare_registers(&passing));
	if (layout->is_disproved) {
		layout->passed.count = 0;
		return vantage_fail(vantage, "the code takes more arguments than BTF gives it, so "
					     "that prototype is not its own");
	}
	if (!arch->convention->has_stack_linkage || !parameters.count)
		return is_whole;
	/* A prototype does not show `asmlinkage`, so the code must. */
	switch (link.is_variadic
			? LINKAGE_STACK
			: linkage_shown(vantage, is_whole ? passing.next_stack_slot : NO_INDEX)) {
	case LINKAGE_REGISTERS:
		return is_whole;
	case LINKAGE_STACK:
		passing = passing_start(arch, result, false);
		return pass_all(vantage, &parameters, &passing, layout);
	default:
		layout->passed.count = 0;
		return vantage_fail(vantage, "its code does not show whether the function is "
					     "asmlinkage, and takes its parameters on the stack");
	}
}

static const struct call_layout *layout_of(const struct vantage *vantage)
{
	struct body *body = vantage->body;

	if (body->call_layout)
		return body->call_layout;
	body->call_layout = arena_new(&body->arena, struct call_layout);
	if (!lay_out(vantage, body->call_layout))
		body->call_layout->problem = arena_strdup(&body->arena, vantage->error->text);
	return body->call_layout;
}

bool prototype_is_disproved(const struct vantage *vantage)
{
	const struct debug_unit *unit = body_routine(vantage->body)->ref.unit;

	return unit && unit->reader->prototype && vantage->image->arch->convention &&
	       layout_of(vantage)->is_disproved;
}

/* A profiling call may have something on the stack until it is over. */
static bool check_stack(const struct vantage *vantage)
{
	uint64_t address = vantage->spot->at.address;

	return address == vantage->body->symbol->address ||
	       address == body_padding_end(vantage->body) ||
	       vantage_fail(vantage, REASON_NOT_AT_ENTRY);
}

/* A register, or the address of a slot. */
static struct piece word_piece(const struct vantage *vantage, const struct passed *passed,
			       uint64_t word)
{
	struct word_place place = passed_word(vantage->image->arch, passed, word);
	struct piece piece = {
		.kind = place.is_in_memory ? PIECE_MEMORY : PIECE_VALUE,
		.value = value_register(place.dwarf_register),
	};

	if (vantage_check_register(vantage, place.dwarf_register) &&
	    (!place.is_in_memory || check_stack(vantage)) &&
	    value_add(vantage, &piece.value, place.offset))
		return piece;
	return (struct piece){.kind = PIECE_MISSING, .reason = vantage_reason(vantage)};
}

static bool word_value(const struct vantage *vantage, const struct passed *passed,
		       struct value *value)
{
	struct piece piece = word_piece(vantage, passed, 0);

	*value = piece.value;
	return piece.kind == PIECE_VALUE ||
	       (piece.kind == PIECE_MEMORY && value_load(vantage, value, false));
}

static piece_vec referenced_pieces(const struct vantage *vantage, const struct type *type,
				   const struct passed *passed)
{
	struct piece piece = {.kind = PIECE_MEMORY};

	if (debug_type_link(type->plain).tag == TAG_UNION &&
	    type->size == vantage->image->word_size)
		return pieces_missing(vantage, "it may be a transparent union, which is passed "
					       "otherwise than a plain one");
	return word_value(vantage, passed, &piece.value) ? pieces_of_one(vantage, piece)
							 : pieces_failed(vantage);
}

static piece_vec slot_pieces(const struct vantage *vantage, const struct type *type,
			     const struct passed *passed)
{
	const struct image *image = vantage->image;
	bool is_low = image->big_endian && type->size < image->word_size &&
		      (type->kind != TYPE_RECORD || image->arch->convention->small_record_is_low);
	piece_vec pieces = {0};

	if (!type->size)
		return pieces_missing(vantage, "it is empty");
	if (image->arch->convention->slots_descend && !is_low && type->size % image->word_size)
		return pieces_missing(vantage, "it is not known where in its words it is");
	for (uint64_t word = 0; word < passed->slot_count; word++) {
		struct piece piece = word_piece(vantage, passed, word);
		uint64_t left = type->size - word * image->word_size;
		bool is_rest = word >= passed->register_count;

		piece.start = word * word_bits(vantage);
		piece.size = 8 * (is_rest ? left : MIN(left, image->word_size));
		if (piece.kind == PIECE_MEMORY && is_low)
			piece.value.addend += (int64_t)(image->word_size - type->size);
		/* What a struct leaves of a register is at its end, which is then the low bits. */
		if (piece.kind == PIECE_VALUE && image->big_endian && !is_low)
			piece.size = word_bits(vantage);
		vec_push(vantage->scratch, &pieces, piece);
		if (is_rest)
			break;
	}
	return pieces;
}

static bool check_site(const struct vantage *vantage)
{
	if (!vantage->image->arch->convention)
		return vantage_fail(vantage, "probefs does not know how %s passes arguments",
				    vantage->image->arch->name);
	return (vantage_is_at_routine_entry(vantage) && !vantage->spot->copy->parent) ||
	       vantage_fail(vantage, REASON_NOT_AT_ENTRY);
}

piece_vec prototype_pieces(const struct vantage *vantage, const struct location *location)
{
	struct type type = type_of(location->owner);

	if (location->doubt)
		return pieces_missing(vantage, location->doubt);
	if (!check_site(vantage))
		return pieces_failed(vantage);
	const struct call_layout *layout = layout_of(vantage);

	if (location->number >= layout->passed.count)
		return pieces_missing(
			vantage,
			arena_strdup(vantage->arena, layout->problem ?: REASON_OPTIMISED_OUT));
	const struct passed *passed = &layout->passed.items[location->number];

	return passed->is_by_reference ? referenced_pieces(vantage, &type, passed)
				       : slot_pieces(vantage, &type, passed);
}

bool prototype_word(const struct vantage *vantage, uint64_t number, struct value *value)
{
	const struct arch *arch = vantage->image->arch;
	struct argument_shape word = {arch->word_size, arch->word_size, false};
	struct passed passed = {0};

	if (!vantage_is_at_routine_entry(vantage))
		return vantage_fail(vantage, "$argN is known only at a function's entry");
	if (!check_site(vantage))
		return false;
	struct passing passing = passing_start(arch, (struct argument_shape){0}, true);

	for (uint64_t i = 0; i < number; i++)
		passing_next(&passing, word, &passed);
	return word_value(vantage, &passed, value);
}
