#include "resolver/value/go_results.h"

#include "resolver/base/text.h"
#include "resolver/value/frame_base.h"

enum {
	MAX_DEPTH = 16
};

/* Each number in a result takes the next register of its class. */
struct assignment {
	const struct vantage *vantage;
	const struct go_registers *registers;
	size_t integers, floats; /* that are taken */
	piece_vec pieces;
	bool is_unknown; /* a type was met that cannot be read, so all after it is in doubt */
};

static bool assign_integer(struct assignment *assignment, uint64_t start, uint64_t size)
{
	const struct vantage *vantage = assignment->vantage;

	if (assignment->integers == assignment->registers->count)
		return false;
	uint8_t number = assignment->registers->integers[assignment->integers++];
	struct piece piece = {.kind = PIECE_VALUE, .value = value_register(number)};

	if (!vantage_check_register(vantage, number))
		piece = pieces_failed(vantage).items[0];
	piece.start = start;
	piece.size = size;
	vec_push(vantage->scratch, &assignment->pieces, piece);
	return true;
}

static bool assign_float(struct assignment *assignment, const struct type *type, uint64_t start)
{
	vec_push(assignment->vantage->scratch, &assignment->pieces,
		 {.kind = PIECE_MISSING,
		  .start = start,
		  .size = 8 * type->size,
		  .reason = "it is in a floating-point register, which a probe cannot read"});
	assignment->floats += debug_type_link(type->plain).tag == TAG_ODD_FLOAT ? 2 : 1;
	return assignment->floats <= assignment->registers->float_count;
}

/* False if it does not fit: then all of the result is on the stack. */
static bool assign(struct assignment *assignment, const struct type *type, uint64_t start,
		   size_t depth)
{
	const struct vantage *vantage = assignment->vantage;

	if (depth == MAX_DEPTH || type->kind == TYPE_UNKNOWN)
		return !(assignment->is_unknown = true);
	if (type->kind == TYPE_FLOAT)
		return assign_float(assignment, type, start);
	if (type->kind == TYPE_ARRAY) {
		struct type element = type_target(type);

		return !type->length ||
		       (type->length == 1 && assign(assignment, &element, start, depth + 1));
	}
	if (type->kind != TYPE_RECORD)
		return assign_integer(assignment, start,
				      8 * (type->size ?: vantage->image->word_size));
	member_vec members = type_members(type, vantage->scratch);

	vec_each(member, &members) {
		if (!assign(assignment, &member->type, start + member->bit_offset, depth + 1))
			return false;
	}
	return true;
}

/* The caller's room for it is above the frame. Any other slot is only a copy. */
static piece_vec stack_pieces(const struct vantage *vantage, struct debug_ref result)
{
	struct location location = debug_location(result);
	struct piece piece = {.kind = PIECE_MEMORY};
	stay_vec stays = {0};

	if (location.kind == LOCATION_LIST)
		stays = result.unit->reader->stays(&location, vantage->scratch);
	else if (location.kind == LOCATION_FIXED)
		vec_push(vantage->scratch, &stays, {.expression = location.bytes});
	vec_each(stay, &stays) {
		operation_vec operations = location_operations(&location, stay, vantage->scratch);
		const struct operation *first = operations.items;

		if (!operations.count || (first->kind != OP_FRAME && first->kind != OP_SLOT) ||
		    first->offset < 0 || (operations.count > 1 && first[1].kind != OP_PIECE))
			continue;
		return frame_address(vantage, &piece.value, NULL) &&
				       value_add(vantage, &piece.value, first->offset)
			       ? pieces_of_one(vantage, piece)
			       : pieces_failed(vantage);
	}
	return pieces_missing(vantage,
			      "it is returned on the stack, and the DWARF does not say where");
}

static piece_vec result_pieces(struct assignment *taken, struct debug_ref result,
			       const struct type *type)
{
	const struct vantage *vantage = taken->vantage;
	struct assignment trial = *taken;

	if (vantage->spot->is_unsure)
		return pieces_missing(vantage, REASON_NOT_RETURNING);
	if (!result.unit->passes_in_registers ||
	    str_ends_with(vantage->body->symbol->name, ".abi0"))
		return stack_pieces(vantage, result);
	trial.pieces = (piece_vec){0};
	if (taken->registers && !taken->is_unknown && assign(&trial, type, 0, 0)) {
		*taken = trial;
		return trial.pieces.count ? trial.pieces : pieces_missing(vantage, "it is empty");
	}
	taken->is_unknown = trial.is_unknown || !taken->registers;
	return taken->is_unknown ? pieces_missing(vantage, "it is not known which register Go "
							   "returns it in")
				 : stack_pieces(vantage, result);
}

go_result_vec go_results(const struct vantage *vantage)
{
	const struct convention *convention = vantage->image->arch->convention;
	struct assignment taken = {
		.vantage = vantage,
		.registers = convention && convention->go.count ? &convention->go : NULL,
	};
	const struct scope *scope = scope_read(&vantage->spot->copy->scope, &vantage->body->arena);
	go_result_vec results = {0};

	vec_each(declared, &scope->variables) {
		bool is_known = !declared->is_result || !declared->name;

		/* In a function that defers a call, results are listed twice. */
		vec_each(known, &results)
			is_known = is_known || str_equal(known->variable, declared->name);
		if (is_known)
			continue;
		struct type type = type_of(declared->ref);
		struct go_result result = {
			.field = results.count
					 ? arena_printf(vantage->arena, "ret%zu", results.count)
					 : "ret",
			.variable = declared->name,
			.object = object_from(type, result_pieces(&taken, declared->ref, &type)),
		};

		vec_push(vantage->scratch, &results, result);
	}
	return results;
}
