#include "resolver/site/scope.h"

#include "resolver/base/text.h"
#include "resolver/site/marks.h"

enum {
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
		if (str_equal(variable->name, name))
			return variable;
	}
	return NULL;
}

static void add_variable(struct gathering *gathering, const struct declaration *declared,
			 enum presence presence)
{
	const struct spot *spot = gathering->spot;
	struct variable variable = {
		.name = declared->name,
		.ref = declared->ref,
		.origin = declared->origin,
		.is_parameter = declared->is_parameter,
	};

	if (!variable.name || declared->is_hidden || gathering->variables.count >= MAX_VARIABLES)
		return;
	if (!variable.is_parameter) {
		variable.is_ahead =
			spot->kind == SPOT_ENTRY || (spot->line && declared->line > spot->line);
		if (variable.is_ahead && (spot->kind != SPOT_ENTRY || !declared->is_static))
			return;
		variable.is_new = spot->kind == SPOT_LINE && declared->line == spot->line;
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

static enum presence block_presence(const struct gathering *gathering, struct debug_ref block)
{
	const struct spot *spot = gathering->spot;
	range_vec ranges = debug_ranges(block, &gathering->body->arena);
	uint64_t address = spot->at.address;

	if (spot->kind != SPOT_LINE || spot->is_unmarked || !gathering->body->has_markers)
		return ranges_hold(&ranges, address) ? PRESENT : ABSENT;
	if (is_well_inside(&ranges, address))
		return PRESENT;
	return ranges_touch(&ranges, address) ? presence_at_edge(gathering, &ranges) : ABSENT;
}

static void gather(struct gathering *gathering, struct scope *scope, enum presence presence,
		   size_t depth)
{
	scope_read(scope, &gathering->body->arena);
	vec_each(declared, &scope->variables)
		add_variable(gathering, declared, presence);
	if (gathering->spot->kind == SPOT_ENTRY || depth == MAX_BLOCK_DEPTH)
		return;
	vec_each(block, &scope->blocks) {
		enum presence inner = block_presence(gathering, block->ref);

		if (inner != ABSENT)
			gather(gathering, block, MIN(presence, inner), depth + 1);
	}
}

variable_vec spot_variables(struct body *body, const struct spot *spot)
{
	struct gathering gathering = {.body = body, .spot = spot};

	gather(&gathering, &spot->copy->scope, PRESENT, 0);
	return gathering.variables;
}
