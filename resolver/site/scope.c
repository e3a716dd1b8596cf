#include "resolver/site/scope.h"

#include "resolver/base/hash.h"
#include "resolver/base/names.h"
#include "resolver/base/text.h"
#include "resolver/site/marks.h"

enum presence {
	ABSENT,
	PERHAPS,
	PRESENT
};

struct gathering {
	struct body *body;
	const struct spot *spot;
	struct arena *arena;
	variable_vec variables;
	struct names names; /* theirs, numbered alike */
};

/* The blocks of one scope. */
struct block_index {
	range_vec *ranges; /* for each */
	range_index all;   /* numbered by block */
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

	if (!variable.name || declared->is_hidden)
		return;
	/* Past the limit, one must still hide its outer namesake. */
	if (gathering->variables.count == MAX_VARIABLES &&
	    names_find(&gathering->names, variable.name) == NO_INDEX)
		return;
	if (!variable.is_parameter) {
		variable.is_ahead =
			spot->kind == SPOT_ENTRY || (spot->line && declared->line > spot->line);
		if (variable.is_ahead && (spot->kind != SPOT_ENTRY || !declared->is_static))
			return;
		variable.is_new = spot->kind == SPOT_LINE && declared->line == spot->line;
	}
	uint32_t outer = names_add(&gathering->names, variable.name);

	if (outer == gathering->variables.count)
		vec_push(gathering->arena, &gathering->variables, variable);
	else if (variable.is_new)
		return; /* Before the line runs, the name still means the outer one. */
	else if (presence == PERHAPS)
		gathering->variables.items[outer].is_ambiguous = true;
	else
		gathering->variables.items[outer] = variable;
}

static bool is_well_inside(const range_vec *ranges, uint64_t address)
{
	vec_each(range, ranges) {
		if (address > range->start && address < range->end)
			return true;
	}
	return false;
}

static bool has_own_instruction(const struct gathering *gathering)
{
	const struct spot *spot = gathering->spot;
	struct mark_selection marks =
		marks_of_lines(gathering->body, spot->copy->whole, spot->line, spot->line);

	vec_each(mark, &marks) {
		if ((*mark)->kind == MARK_INSTRUCTION)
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
	const struct mark_list *marks = copy_marks(gathering->body, spot->copy->whole);
	uint32_t least_column = UINT32_MAX;

	vec_each(range, ranges) {
		for (size_t i = marks_from(marks, range->start);
		     i < marks->all.count && marks->all.items[i].at.address < range->end; i++) {
			const struct mark *mark = &marks->all.items[i];

			if (mark->kind != MARK_INSTRUCTION && mark->at.address == range->start)
				continue;
			if (mark->line >= spot->line)
				return PRESENT;
			if (mark->kind == MARK_STATEMENT)
				least_column = MIN(least_column, mark->column);
		}
	}
	if (has_own_instruction(gathering) ||
	    (spot->column && least_column != UINT32_MAX && spot->column < least_column))
		return ABSENT;
	return PERHAPS;
}

static enum presence block_presence(const struct gathering *gathering, const range_vec *ranges)
{
	const struct spot *spot = gathering->spot;
	uint64_t address = spot->at.address;

	if (spot->kind != SPOT_LINE || spot->is_unmarked || !gathering->body->has_markers)
		return ranges_hold(ranges, address) ? PRESENT : ABSENT;
	return is_well_inside(ranges, address) ? PRESENT : presence_at_edge(gathering, ranges);
}

static const struct block_index *index_blocks(struct body *body, const struct scope *scope)
{
	uint64_t key = hash_bytes(0, &scope->ref, sizeof(scope->ref));
	struct block_index *index = memo_find(&body->block_indexes, key);

	if (index)
		return index;
	index = arena_new(&body->arena, struct block_index);
	index->ranges = arena_alloc(&body->arena, scope->blocks.count, sizeof(range_vec));
	for (uint32_t i = 0; i < scope->blocks.count; i++) {
		index->ranges[i] = debug_ranges(scope->blocks.items[i].ref, &body->arena);
		vec_each(range, &index->ranges[i])
			vec_push(&body->arena, &index->all, {*range, .number = i});
	}
	range_index_seal(&index->all);
	memo_keep(&body->block_indexes, key, index);
	return index;
}

static void note_block(void *blocks, const struct indexed_range *found)
{
	vec_push(NULL, (u32_vec *)blocks, found->number);
}

static void gather(struct gathering *gathering, struct scope *scope, enum presence presence,
		   size_t depth)
{
	scope_read(scope, &gathering->body->arena);
	vec_each(declared, &scope->variables)
		add_variable(gathering, declared, presence);
	if (gathering->spot->kind == SPOT_ENTRY || depth == MAX_BLOCK_DEPTH || !scope->blocks.count)
		return;
	const struct block_index *index = index_blocks(gathering->body, scope);
	u32_vec touched = {0};

	range_index_visit(&index->all, gathering->spot->at.address, note_block, &touched);
	vec_sort_unique(&touched, compare_u32);
	vec_each(block, &touched) {
		enum presence inner = block_presence(gathering, &index->ranges[*block]);

		if (inner != ABSENT)
			gather(gathering, &scope->blocks.items[*block], MIN(presence, inner),
			       depth + 1);
	}
	free(touched.items);
}

variable_vec spot_variables(struct body *body, const struct spot *spot, struct arena *arena)
{
	struct gathering gathering = {.body = body, .spot = spot, .arena = arena};

	gather(&gathering, &spot->copy->scope, PRESENT, 0);
	names_release(&gathering.names);
	return gathering.variables;
}
