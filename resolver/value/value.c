#include "resolver/value/value.h"

#include <inttypes.h>

#include "resolver/base/str.h"

struct value value_starting_at(const struct vantage *vantage, struct fetch start)
{
	return (struct value){.base = BASE_FETCH,
			      .start = arena_copy(vantage->scratch, &start, 1, sizeof(start))};
}

bool value_add(const struct vantage *vantage, struct value *value, int64_t addend)
{
	if (!addend)
		return true;
	if (value->width)
		return vantage_fail(vantage, REASON_COMPUTED);
	if (!value->depth && (value->base == BASE_CONSTANT || value->base == BASE_STATIC))
		value->number = low_bits(value->number + (uint64_t)addend, word_bits(vantage));
	else
		value->addend =
			sign_extend((uint64_t)value->addend + (uint64_t)addend, word_bits(vantage));
	return true;
}

bool value_load(const struct vantage *vantage, struct value *value, bool is_user)
{
	if (value->width)
		return vantage_fail(vantage, REASON_COMPUTED);
	if (value->depth == MAX_LOADS)
		return vantage_fail(vantage, "it is behind more pointers than a probe can follow");
	value->loads[value->depth++] = (struct load){value->addend, is_user};
	value->addend = 0;
	return true;
}

struct value value_address(struct value loaded)
{
	loaded.addend = loaded.loads[--loaded.depth].offset;
	loaded.width = loaded.shift = 0;
	return loaded;
}

bool vantage_is_at_routine_entry(const struct vantage *vantage)
{
	if (!vantage->body)
		return false;
	uint64_t start = vantage->body->symbol->address;

	return vantage->spot->at.address - start <= body_padding_end(vantage->body) - start;
}

bool vantage_check_register(const struct vantage *vantage, uint64_t dwarf_register)
{
	const struct move *move = &vantage->move;

	if (dwarf_register >= 64 || !(move->effects.registers >> dwarf_register & 1))
		return true;
	/* Past an instruction that we do not know, the DWARF has been asked again. */
	if (move->effects.registers == ALL_REGISTERS && move->is_ahead && !vantage->spot->stand_in)
		return true;
	return vantage_fail(vantage, "the probe had to be moved, to %s",
			    move->is_ahead ? "after an instruction that changes it"
					   : "before an instruction that sets it");
}

bool vantage_check_memory(const struct vantage *vantage)
{
	if (!vantage->move.effects.memory)
		return true;
	return vantage_fail(vantage,
			    "the probe had to be moved, to %s an instruction that may change it",
			    vantage->move.is_ahead ? "after" : "before");
}

/* Classes of other namespaces may have the same short name. */
static struct debug_ref definition_of(const struct vantage *vantage, struct debuginfo *debug,
				      struct debug_ref declared, bool *is_ambiguous)
{
	bool has_scopes = declared.unit->language == LANGUAGE_CXX;
	const char *name = debug_name(declared);
	const char *full = has_scopes ? debug_qualified_name(declared, vantage->scratch) : name;
	/* GCC may define an inner class at the top of its unit. */
	static const enum global_kind kinds[] = {GLOBAL_RECORD, GLOBAL_INNER_RECORD};

	for (size_t i = 0; i < (has_scopes ? COUNT_OF(kinds) : 1); i++) {
		struct debug_ref whole =
			global_named(debuginfo_globals(debug), kinds[i], name, NULL, is_ambiguous);

		if (whole.unit &&
		    (!has_scopes || str_equal(debug_qualified_name(whole, vantage->scratch), full)))
			return whole;
	}
	return (struct debug_ref){0};
}

struct type type_completed(const struct vantage *vantage, struct type type)
{
	bool is_ambiguous = false;

	if (type.kind != TYPE_RECORD || !type.is_incomplete || !debug_name(type.plain))
		return type;
	for (struct debuginfo *debug = vantage->debug; debug && !is_ambiguous;
	     debug = debug->kernel) {
		struct debug_ref whole = definition_of(vantage, debug, type.plain, &is_ambiguous);

		if (whole.unit)
			return type_from(whole);
	}
	return type;
}
