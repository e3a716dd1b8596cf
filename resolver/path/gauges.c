#include "resolver/path/gauges.h"

#include "resolver/path/recipes.h"
#include "resolver/site/marks.h"

enum {
	MOST_FOR_A_BRANCH = 3,
	MOST_BETWEEN = 7, /* gauges of a waypoint that is neither entry nor return */
};

#define UNDECIDED UINT64_MAX

static uint64_t cell_bit(unsigned cell)
{
	return cell < CELL_COUNT ? UINT64_C(1) << cell : 0;
}

static uint64_t condition_bit(struct condition condition)
{
	return condition.is_set ? cell_bit(condition.cell) : 0;
}

/*
 * The cells that must be known before a deed, for `needed` to be known after it. `wide` gains those
 * of which more than 32 bits are.
 */
static uint64_t needed_before(const struct deed *deed, uint64_t needed, uint64_t *wide)
{
	bool is_wide = *wide & cell_bit(deed->result);

	if (!(needed & cell_bit(deed->result)))
		return needed;
	if (deed->kind >= DEED_LOAD ||
	    (deed->extension == EXTEND_UNKNOWN && (is_wide || deed->bits < 32)) ||
	    deed->left.cell == CELL_UNKNOWN || deed->right.cell == CELL_UNKNOWN ||
	    (deed->when.is_set && !deed->when.facts) ||
	    (deed->tested.is_set && !deed->tested.facts))
		return UNDECIDED;
	if (!deed->when.is_set)
		needed &= ~cell_bit(deed->result);
	if (deed->bits > 32 && (is_wide || deed->kind >= DEED_COMPARE))
		*wide |= cell_bit(deed->left.cell) | cell_bit(deed->right.cell);
	return needed | cell_bit(deed->left.cell) | cell_bit(deed->right.cell) |
	       condition_bit(deed->when) | condition_bit(deed->tested);
}

static bool can_record(const struct arch *arch, unsigned cell)
{
	return cell < GENERAL_CELLS ? arch_register_name(arch, cell) != NULL
				    : cell - CELL_FLAGS < arch->replay.flag_cells;
}

static uint64_t deciding_cells(const struct chart *chart, uint32_t first)
{
	uint32_t block = flow_node(chart->flow, first)->block;
	uint32_t mover = chart_mover(chart, chart_span(chart, block)->last);
	struct condition condition = chart->nodes[mover].moves_if;
	uint64_t needed = condition_bit(condition);
	uint64_t wide = 0;

	if (chart->blocks[block].untaken == NO_INDEX || !condition.facts || first > mover)
		return UNDECIDED;
	for (uint32_t index = mover + 1; index-- > first && needed != UNDECIDED;) {
		const struct chart_node *node = &chart->nodes[index];

		if (node->transfer == TRANSFER_CALL || node->may_fault)
			return UNDECIDED;
		for (size_t i = node->deed_count; i-- && needed != UNDECIDED;)
			needed = needed_before(&node->deeds[i], needed, &wide);
	}
	for (unsigned cell = 0; cell < CELL_COUNT; cell++) {
		if (needed & cell_bit(cell) && !can_record(chart_arch(chart), cell))
			return UNDECIDED;
	}
	return __builtin_popcountll(needed) <= MOST_FOR_A_BRANCH ? needed : UNDECIDED;
}

bool gauges_can_decide(const struct chart *chart, uint32_t node)
{
	return deciding_cells(chart, node) != UNDECIDED;
}

static void add_gauge(struct chart *chart, struct waypoint *waypoint, struct gauge gauge,
		      size_t most)
{
	if (waypoint->gauges.count >= most || !can_record(chart_arch(chart), gauge.cell))
		return;
	vec_each(other, &waypoint->gauges) {
		if (other->cell == gauge.cell && other->is_slot == gauge.is_slot &&
		    other->offset == gauge.offset)
			return;
	}
	vec_push(&chart->body.arena, &waypoint->gauges, gauge);
}

static void add_cell(struct chart *chart, struct waypoint *waypoint, unsigned cell, size_t most)
{
	if (cell < CELL_SCRATCH)
		add_gauge(chart, waypoint, (struct gauge){.cell = (uint8_t)MIN(cell, CELL_FLAGS)},
			  most);
}

static void add_variables(struct chart *chart, struct waypoint *waypoint, const struct spot *spot,
			  size_t most)
{
	AUTO_ARENA struct arena scratch = {0};
	recipe_vec recipes = recipes_at(chart, spot, (struct move){0}, DETAIL_VALUES, &scratch);

	/* Parameters come first, and are known from the entry. */
	for (size_t i = 0; i < recipes.count; i++) {
		const struct recipe *recipe =
			&recipes.items[spot->kind == SPOT_ENTRY ? i : recipes.count - 1 - i];
		bool is_stacked = recipe->source == SOURCE_SLOT && spot->kind == SPOT_ENTRY &&
				  recipe->cell == chart_arch(chart)->stack_pointer &&
				  recipe->number == (int16_t)recipe->number;
		int64_t word = chart_arch(chart)->word_size;

		if (recipe->source == SOURCE_CELL)
			add_cell(chart, waypoint, recipe->cell, most);
		else if (is_stacked)
			add_gauge(chart, waypoint,
				  (struct gauge){recipe->cell, true,
						 (int16_t)(recipe->number & -word)},
				  most);
	}
}

static void choose_for_entry(struct chart *chart, struct waypoint *waypoint)
{
	const uint16_t *argument = chart_arch(chart)->argument_registers;
	struct copy *routine = body_routine(&chart->body);
	struct spot spot = {SPOT_ENTRY, routine->entry, .copy = routine};

	for (; argument && *argument != NO_REGISTER; argument++)
		add_cell(chart, waypoint, *argument, MAX_GAUGES);
	if (!waypoint->is_late)
		add_variables(chart, waypoint, &spot, MAX_GAUGES);
}

/* The variables of the innermost function come first, as a test there is about them. */
static void choose_for_between(struct chart *chart, struct waypoint *waypoint)
{
	uint64_t address = chart_address(chart, waypoint->node);
	struct body *body = &chart->body;

	add_cell(chart, waypoint, chart_arch(chart)->result_registers[0], MOST_BETWEEN);
	for (struct copy *copy = body_copy_at(body, address); copy; copy = copy->parent) {
		struct spot spot = {
			SPOT_INSTRUCTION, {address, LAST_VIEW}, .copy = copy_locate(body, copy)};

		spot.line = instruction_line(body, copy->whole, address);
		if (spot.line && waypoint->gauges.count < MOST_BETWEEN)
			add_variables(chart, waypoint, &spot, MOST_BETWEEN);
	}
}

void gauges_choose(struct chart *chart)
{
	const struct arch *arch = chart_arch(chart);
	struct waypoint *first = chart->waypoints.items;
	size_t most = 0;

	vec_each(waypoint, &chart->waypoints) {
		uint64_t cells = waypoint->decides ? deciding_cells(chart, waypoint->node) : 0;

		add_cell(chart, waypoint, arch->stack_pointer, MAX_GAUGES);
		for (unsigned cell = 0; cell < CELL_SCRATCH; cell++) {
			if (cells & cell_bit(cell))
				add_cell(chart, waypoint, cell, MAX_GAUGES);
		}
		if (waypoint > first + RETURN_WAYPOINT) {
			choose_for_between(chart, waypoint);
			most = MAX(most, waypoint->gauges.count);
		}
	}
	choose_for_entry(chart, &first[ENTRY_WAYPOINT]);
	for (size_t i = 0; i < (arch->word_size < 8 ? 2U : 1U); i++)
		add_cell(chart, &first[RETURN_WAYPOINT], arch->result_registers[i], MAX_GAUGES);
	vec_each(waypoint, &chart->waypoints) {
		while (waypoint > first + RETURN_WAYPOINT && waypoint->gauges.count < most)
			vec_push(&chart->body.arena, &waypoint->gauges, waypoint->gauges.items[0]);
	}
}

field_vec gauges_fields(const struct chart *chart, const struct waypoint *waypoint,
			struct arena *arena)
{
	const struct arch *arch = chart_arch(chart);
	field_vec fields = {0};

	vec_each(gauge, &waypoint->gauges) {
		struct fetch *fetch = arena_new(arena, struct fetch);
		struct load load = {.offset = gauge->offset};

		*fetch = (struct fetch){
			.base = FETCH_REGISTER,
			.depth = gauge->is_slot,
			.name = gauge->cell == CELL_FLAGS ? arch->replay.flags_register
							  : arch_register_name(arch, gauge->cell),
			.loads = arena_copy(arena, &load, 1, sizeof(load)),
		};
		vec_push(arena, &fields,
			 {.name = arena_printf(arena, "%c", gauge_letter(fields.count)),
			  .expression = arena_printf(arena, "%%%s", fetch->name),
			  .fetch = fetch,
			  .cast = {CAST_HEX, .bits = (uint8_t)(8 * arch->word_size)}});
	}
	return fields;
}
