#include "resolver/site/scope.h"

#include "resolver/base/text.h"
#include "resolver/site/marks.h"

enum {
	MAX_BLOCK_DEPTH = 64,
	MAX_VARIABLES = 1024
};

enum presence {
	ABSENT,
	PERHAPS,
	PRESENT
};

struct gathering {
	struct body *body;
	const struct spot *spot;
	variable_vec variables;
};

const struct variable *variable_named(const variable_vec *variables, const char *name)
{
	vec_each(variable, variables) {
		if (equal(variable->name, name))
			return variable;
	}
	return NULL;
}

static bool is_variable(struct die die)
{
	return die_tag(die) == DW_TAG_formal_parameter || die_tag(die) == DW_TAG_variable;
}

static bool is_static(struct die variable)
{
	struct attribute location;

	if (!die_inherited(variable, DW_AT_location, &location) || !location.block.size)
		return false;
	uint8_t first = location.block.data[0];

	return first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index;
}

static void add_variable(struct gathering *gathering, struct die die, enum presence presence)
{
	const struct spot *spot = gathering->spot;
	struct variable variable = {
		.name = die_name(die),
		.die = die,
		.is_parameter = die_tag(die) == DW_TAG_formal_parameter,
	};

	if (!variable.name || gathering->variables.count >= MAX_VARIABLES)
		return;
	if (!variable.is_parameter) {
		uint64_t line = die_inherited_number(die, DW_AT_decl_line, 0);

		variable.is_ahead = spot->kind == SPOT_ENTRY || (spot->line && line > spot->line);
		if (die_has(die_origin(die), DW_AT_declaration) ||
		    die_inherited_number(die, DW_AT_artificial, false) ||
		    (variable.is_ahead && (spot->kind != SPOT_ENTRY || !is_static(die))))
			return;
		variable.is_new = spot->kind == SPOT_LINE && line == spot->line;
	}
	struct variable *outer =
		(struct variable *)variable_named(&gathering->variables, variable.name);

	if (!outer)
		vec_push(&gathering->body->arena, &gathering->variables, variable);
	else if (variable.is_new)
		return; /* Before the line runs, the name still means the outer one. */
	else if (presence == PERHAPS)
		outer->is_ambiguous = true;
	else
		*outer = variable;
}

/*
 * A copy's DIE leaves out the variables that are gone and the static ones, and a clone's has its
 * parameters in another order. Its origin has them all.
 */
static void add_variables(struct gathering *gathering, struct die scope, enum presence presence)
{
	struct die origin = die_origin(scope);
	VEC(struct die) own = {0};

	die_each_child(child, scope) {
		if (is_variable(child))
			vec_push(&gathering->body->arena, &own, child);
	}
	if (!die_same(origin, scope)) {
		die_each_child(declared, origin) {
			struct die chosen = declared;

			if (!is_variable(declared))
				continue;
			vec_each(die, &own) {
				if (die->abbrev && die_same(die_origin(*die), declared)) {
					chosen = *die;
					*die = (struct die){0};
					break;
				}
			}
			add_variable(gathering, chosen, presence);
		}
	}
	vec_each(die, &own) {
		if (die->abbrev)
			add_variable(gathering, *die, presence);
	}
}

static bool is_well_inside(const range_vec *ranges, uint64_t address)
{
	vec_each(range, ranges) {
		if (address > range->start && address < range->end)
			return true;
	}
	return false;
}

/*
 * At the edge of a block's code, a statement may be the block's last or the first after it. The
 * source positions of what is certainly inside can often tell.
 */
static enum presence presence_at_edge(const struct gathering *gathering, const range_vec *ranges)
{
	const struct spot *spot = gathering->spot;
	uint32_t least_column = UINT32_MAX;
	bool has_own_instruction = false;

	vec_each(mark, &copy_marks(gathering->body, spot->copy->whole)->all) {
		bool is_instruction = mark->kind == MARK_INSTRUCTION;
		bool is_inside = is_instruction ? ranges_hold(ranges, mark->at.address)
						: is_well_inside(ranges, mark->at.address);

		if (is_inside && mark->line >= spot->line)
			return PRESENT;
		if (is_inside && mark->kind == MARK_STATEMENT)
			least_column = MIN(least_column, mark->column);
		has_own_instruction |= is_instruction && mark->line == spot->line;
	}
	if (has_own_instruction ||
	    (spot->column && least_column != UINT32_MAX && spot->column < least_column))
		return ABSENT;
	return PERHAPS;
}

static enum presence block_presence(const struct gathering *gathering, struct die block)
{
	const struct spot *spot = gathering->spot;
	range_vec ranges = die_ranges(block, &gathering->body->arena);
	uint64_t address = spot->at.address;

	if (spot->kind != SPOT_LINE || spot->is_unmarked || !gathering->body->has_markers)
		return ranges_hold(&ranges, address) ? PRESENT : ABSENT;
	if (is_well_inside(&ranges, address))
		return PRESENT;
	return ranges_touch(&ranges, address) ? presence_at_edge(gathering, &ranges) : ABSENT;
}

static void gather(struct gathering *gathering, struct die scope, enum presence presence,
		   size_t depth)
{
	add_variables(gathering, scope, presence);
	if (gathering->spot->kind == SPOT_ENTRY || depth == MAX_BLOCK_DEPTH)
		return;
	die_each_child(child, scope) {
		if (die_tag(child) != DW_TAG_lexical_block)
			continue;
		enum presence inner = block_presence(gathering, child);

		if (inner != ABSENT)
			gather(gathering, child, MIN(presence, inner), depth + 1);
	}
}

variable_vec spot_variables(struct body *body, const struct spot *spot)
{
	struct gathering gathering = {.body = body, .spot = spot};

	gather(&gathering, spot->copy->die, PRESENT, 0);
	return gathering.variables;
}
