#include "resolver/value/formula.h"

#include "resolver/site/whereabouts.h"
#include "resolver/value/scrutiny.h"

static bool is_arithmetic(const struct operation *operation)
{
	switch (operation->kind) {
	case OP_CONSTANT:
	case OP_ENTRY_REGISTER:
	case OP_ADD:
	case OP_NEGATE:
	case OP_NOT:
		return true;
	default:
		return operation->kind >= OP_AND && operation->kind != OP_DIVIDE &&
		       operation->kind != OP_MODULO;
	}
}

/* A register in a formula is held against the code as one that holds the whole variable is. */
static bool is_sound(const struct vantage *vantage, const struct location *location,
		     const struct stay *stay, uint64_t dwarf_register)
{
	piece_vec pieces =
		pieces_of_one(vantage, (struct piece){.kind = PIECE_VALUE,
						      .value = value_register(dwarf_register)});

	return dwarf_register < GENERAL_CELLS && vantage_check_register(vantage, dwarf_register) &&
	       scrutiny_check(vantage, location, stay, &pieces);
}

operation_vec formula_of_variable(const struct vantage *vantage, const struct variable *variable)
{
	struct location location = debug_location(variable->ref);
	struct stay stay;

	if (location.kind != LOCATION_LIST || location.owner.unit->is_untracked ||
	    vantage->spot->is_unsure || variable->is_ambiguous ||
	    !body_stay_at(vantage->body, &location, vantage->spot->at, &stay))
		return (operation_vec){0};
	operation_vec formula = location_operations(&location, &stay, vantage->arena);

	if (formula.count < 2 || formula.items[--formula.count].kind != OP_IS_VALUE ||
	    !scrutiny_check(vantage, &location, &stay, &(piece_vec){0}))
		return (operation_vec){0};
	vec_each(operation, &formula) {
		if (operation->kind == OP_REGISTER_PLUS
			    ? !is_sound(vantage, &location, &stay, operation->number)
			    : !is_arithmetic(operation))
			return (operation_vec){0};
	}
	return formula;
}
