#include "resolver/value/object.h"

#include "resolver/site/whereabouts.h"
#include "resolver/value/convention.h"
#include "resolver/value/prototype.h"
#include "resolver/value/scrutiny.h"

struct object object_from(struct type type, piece_vec pieces)
{
	return (struct object){.type = type, .pieces = pieces, .whole_bits = 8 * type.size};
}

static bool find_stay(const struct vantage *vantage, const struct location *location,
		      struct stay *stay)
{
	struct moment at = vantage->spot ? vantage->spot->at : (struct moment){0};
	struct stay after_move;

	if (!body_stay_at(vantage->body, location, at, stay)) {
		/* A parameter's list may begin only after the profiling call. */
		if (!vantage->spot || !location->is_of_parameter ||
		    !vantage_is_at_routine_entry(vantage) || vantage->spot->copy->parent ||
		    at.address >= body_padding_end(vantage->body))
			return false;
		return body_stay_at(vantage->body, location,
				    (struct moment){body_padding_end(vantage->body), 0}, stay);
	}
	/* Where it is known what the instructions in between write, that decides instead. */
	return location->kind != LOCATION_LIST || !vantage->move.is_ahead ||
	       vantage->move.effects.registers != ALL_REGISTERS ||
	       (body_stay_at(vantage->body, location, (struct moment){vantage->address, 0},
			     &after_move) &&
		stays_agree(stay, &after_move));
}

/*
 * A fixed slot holds nothing until the prologue has filled it. That goes too for the room that
 * some ABIs have the caller leave for register parameters.
 */
static bool is_unfilled_home(const struct vantage *vantage, const struct location *location,
			     const struct piece *piece)
{
	const struct arch *arch = vantage->image->arch;
	const struct value *address = &piece->value;

	if (piece->kind != PIECE_MEMORY || address->base != BASE_REGISTER || !vantage->body)
		return false;
	if (location->kind == LOCATION_FIXED &&
	    after_prologue(vantage->body, vantage->spot->at).address != vantage->spot->at.address)
		return true;
	if (address->depth || address->number != arch->stack_pointer)
		return false;
	uint64_t distance =
		arch->stack_grows_up ? ~(uint64_t)address->addend : (uint64_t)address->addend;

	return distance < arch->parameter_home_size && vantage_is_at_routine_entry(vantage);
}

/* An entry stays there if the prologue ends at the head of a loop. */
static bool is_before_unoptimised_prologue(const struct vantage *vantage)
{
	return vantage_is_at_routine_entry(vantage) && copy_is_unoptimised(vantage->spot->copy);
}

/*
 * To a struct that is passed by reference GCC may give one place for the whole function: behind
 * the register that it came in, whatever becomes of that register.
 */
static bool has_lost_its_reference(const struct vantage *vantage, const struct location *location,
				   const operation_vec *operations)
{
	const struct operation *op = operations->items;

	if (!location->is_of_parameter || !location->owner.unit->is_gcc ||
	    location->kind != LOCATION_FIXED || !vantage->spot ||
	    vantage->spot->copy->whole->parent)
		return false;
	return operations->count == 1 && op->kind == OP_REGISTER_PLUS && !op->offset &&
	       argument_number(vantage, op->number) &&
	       !body_keeps_register(vantage->body, vantage->address, op->number);
}

/*
 * Where GCC has not tracked a parameter, or has aligned the stack, it names for the whole function
 * a place that only the prologue sets up. No argument arrives in or behind such a register.
 */
static bool is_later_home(const struct vantage *vantage, const struct location *location,
			  const operation_vec *operations)
{
	const struct convention *convention = vantage->image->arch->convention;
	const struct operation *op = operations->items;

	if (!location->is_of_parameter || location->kind != LOCATION_FIXED || !convention ||
	    !location->owner.unit->is_gcc || !vantage_is_at_routine_entry(vantage) ||
	    vantage->spot->copy->parent || !operations->count ||
	    (op->kind != OP_IN_REGISTER && op->kind != OP_REGISTER_PLUS))
		return false;
	for (size_t i = 0; i < convention->register_count; i++) {
		if (op->number == convention->registers[i])
			return false;
	}
	return true;
}

static piece_vec variable_pieces(const struct vantage *vantage, struct debug_ref variable)
{
	struct location location = debug_location(variable);
	struct stay stay;

	if (location.kind == LOCATION_NONE)
		return pieces_missing(vantage, "optimised out");
	if (location.kind == LOCATION_PASSED)
		return prototype_pieces(vantage, &location);
	if (!find_stay(vantage, &location, &stay))
		return pieces_missing(vantage, REASON_OPTIMISED_OUT);
	operation_vec operations = location_operations(&location, &stay, vantage->scratch);

	if (has_lost_its_reference(vantage, &location, &operations))
		return pieces_missing(vantage, "it was passed by reference, and that register may "
					       "have been reused");
	piece_vec pieces = location_evaluate(vantage, &location, &operations);

	if (location.kind == LOCATION_CONSTANT)
		return pieces;
	bool is_untracked =
		location.owner.unit->is_untracked && pieces.items[0].value.base != BASE_STATIC;
	bool is_early = is_later_home(vantage, &location, &operations);

	if ((is_untracked || is_early || is_before_unoptimised_prologue(vantage)) &&
	    passed_pieces(vantage, variable, &pieces))
		return pieces;
	/* Such DWARF names one home for each variable, and not when it is there. */
	if (is_untracked)
		return pieces_missing(
			vantage, "the DWARF does not say where it is at each instruction: build "
				 "without -fno-var-tracking (CONFIG_DEBUG_INFO_REDUCED)");
	if (is_unfilled_home(vantage, &location, &pieces.items[0]))
		return pieces_missing(vantage, "the function has not yet stored it in its slot");
	if (is_early)
		return pieces_missing(vantage, "the DWARF names only the place that the function "
					       "moves it to");
	return scrutiny_check(vantage, &location, &stay, &pieces) ? pieces : pieces_failed(vantage);
}

struct object object_of_ref(const struct vantage *vantage, struct debug_ref variable)
{
	struct object object = object_from(type_of(variable), variable_pieces(vantage, variable));

	if (vantage->detail == DETAIL_FULL)
		object.name = debug_name(variable);
	return object;
}

/* A location list begins where the variable is set. A fixed place says nothing of that. */
static bool is_not_set_yet(const struct variable *variable, const struct object *object)
{
	const struct piece *first = &object->pieces.items[0];

	if (!variable->is_new || (first->kind == PIECE_MEMORY && first->value.base == BASE_STATIC))
		return false;
	return first->kind == PIECE_MISSING || debug_location(variable->ref).kind != LOCATION_LIST;
}

struct object object_of_variable(const struct vantage *vantage, const struct variable *variable)
{
	struct object object = object_of_ref(vantage, variable->ref);

	object.role = variable->is_parameter ? ROLE_OTHER : ROLE_LOCAL;
	if (vantage->spot->is_unsure)
		object.pieces = pieces_missing(
			vantage, "the DWARF does not tell which inlined copy this site is in");
	else if (variable->is_ambiguous)
		object.pieces = pieces_missing(
			vantage, "the DWARF does not tell which variable of that name is in scope");
	else if (is_not_set_yet(variable, &object))
		object.pieces = pieces_missing(vantage, "not set until this line has run");
	return object;
}

struct object object_member(const struct object *record, const struct member *member)
{
	struct object object = *record;

	object.type = member->type;
	object.name = member->name;
	object.role = ROLE_OTHER;
	object.bit_offset += member->bit_offset;
	object.bit_size = member->bit_size;
	return object;
}

struct piece object_piece(const struct object *object, uint64_t bit_offset, uint64_t bit_size)
{
	uint64_t first = object->bit_offset + bit_offset;
	struct piece found = {.kind = PIECE_MISSING, .reason = REASON_OPTIMISED_OUT};

	vec_each(piece, &object->pieces) {
		if (piece->size != WHOLE_OBJECT &&
		    (first < piece->start || first - piece->start >= piece->size))
			continue;
		found = *piece;
		found.start = first - piece->start;
		if (piece->size == WHOLE_OBJECT)
			found.size = object->whole_bits;
		/* Memory goes on past a flexible array's end; a register does not. */
		if ((piece->kind != PIECE_MEMORY || piece->size != WHOLE_OBJECT) &&
		    piece->kind != PIECE_MISSING &&
		    (found.start > found.size || bit_size > found.size - found.start))
			return (struct piece){.kind = PIECE_MISSING,
					      .reason = "it is in several places at once"};
		break;
	}
	return found;
}

bool object_address(const struct vantage *vantage, const struct object *object,
		    struct value *address)
{
	struct piece piece = object_piece(object, 0, 8 * object->type.size);

	if (piece.kind == PIECE_MISSING)
		return vantage_fail(vantage, "%s", piece.reason);
	if (piece.kind != PIECE_MEMORY || piece.start % 8)
		return vantage_fail(vantage, "it is not in memory here");
	*address = piece.value;
	return value_add(vantage, address, (int64_t)(piece.start / 8));
}

/* The word that a pointer object holds. */
static bool pointer_value(const struct vantage *vantage, const struct object *pointer,
			  struct piece piece, struct value *value)
{
	switch (piece.kind) {
	case PIECE_MEMORY:
		return object_address(vantage, pointer, value) &&
		       value_load(vantage, value, pointer->is_user);
	case PIECE_VALUE:
		*value = piece.value;
		return piece.size == word_bits(vantage) || vantage_fail(vantage, REASON_COMPUTED);
	case PIECE_MISSING:
		return vantage_fail(vantage, "%s", piece.reason);
	default:
		return vantage_fail(vantage, "the pointer is a constant here");
	}
}

static struct object pointee(const struct vantage *vantage, const struct object *pointer,
			     struct type target, int64_t offset)
{
	struct piece piece = object_piece(pointer, 0, word_bits(vantage));
	struct value address;

	if (piece.kind == PIECE_POINTER) {
		struct object object = object_of_ref(vantage, piece.target);

		object.type = target;
		object.bit_offset = 8 * ((uint64_t)piece.target_offset + (uint64_t)offset);
		return object;
	}
	bool is_known = pointer_value(vantage, pointer, piece, &address) &&
			value_add(vantage, &address, offset);
	struct object object = object_from(
		target, is_known ? pieces_of_one(vantage, (struct piece){.kind = PIECE_MEMORY,
									 .value = address})
				 : pieces_failed(vantage));

	object.name = pointer->name;
	object.is_behind_pointer = true;
	return object;
}

struct object object_element(const struct vantage *vantage, const struct object *object,
			     int64_t index)
{
	struct type target = type_completed(vantage, type_target(&object->type));
	uint64_t offset = (uint64_t)index * target.size;

	if (object->type.kind != TYPE_ARRAY)
		return pointee(vantage, object, target, (int64_t)offset);
	struct object element = *object;

	element.type = target;
	element.bit_offset += 8 * offset;
	return element;
}
