#include "resolver/path/holders.h"

#include "resolver/flow/walk.h"

static uint64_t bit_of(unsigned cell)
{
	return cell < CELL_COUNT ? UINT64_C(1) << cell : 0;
}

/* Whether the result is its `left`, as far as an errno goes. */
static bool passes_on(const struct deed *deed)
{
	return deed->bits >= 16 &&
	       (deed->kind == DEED_COPY ||
		(deed->kind == DEED_ADD && deed->right.cell == NO_CELL && !deed->right.number));
}

static bool is_constant(struct operand operand, int32_t constant)
{
	return operand.cell == NO_CELL && (int32_t)operand.number == constant;
}

static bool is_same_slot(struct operand one, struct operand other)
{
	return one.cell == other.cell && one.number == other.number;
}

/* An address that was worked out beforehand, as arm's are, is that of the deed which did so. */
static struct operand slot_of(const struct chart_node *node, const struct deed *access)
{
	struct operand address = access->left;

	for (const struct deed *deed = access;
	     deed-- > node->deeds && address.cell >= CELL_SCRATCH;) {
		if (deed->result != address.cell)
			continue;
		if (deed->kind != DEED_COPY &&
		    (deed->kind != DEED_ADD || deed->right.cell != NO_CELL))
			return in_cell(CELL_UNKNOWN);
		address = at_offset(deed->left.cell, address.number + deed->right.number);
	}
	return address;
}

static uint64_t kept_by_calls(const struct chart *chart)
{
	return chart_arch(chart)->replay.kept_by_calls | HELD_IN_SLOT;
}

static uint64_t result_bit(const struct chart *chart)
{
	return bit_of(chart_arch(chart)->result_registers[0]);
}

/* Here one bit stands for all slots, and arithmetic may pass a value on. */
static uint64_t returned_before(const struct chart *chart, uint32_t index, uint64_t after)
{
	const struct chart_node *node = &chart->nodes[index];

	if (node->transfer == TRANSFER_CALL &&
	    !chart->nodes[chart_mover(chart, index)].moves_if.is_set)
		after &= kept_by_calls(chart);
	for (const struct deed *deed = node->deeds + node->deed_count; deed-- > node->deeds;) {
		bool matters =
			after & (deed->kind == DEED_STORE ? HELD_IN_SLOT : bit_of(deed->result));

		if (!deed->when.is_set)
			after &= ~bit_of(deed->result);
		if (matters && deed->kind == DEED_LOAD)
			after |= HELD_IN_SLOT;
		else if (matters && deed->kind == DEED_STORE)
			after |= deed->bits >= 32 ? bit_of(deed->right.cell) : 0;
		else if (matters && (deed->kind <= DEED_OR))
			after |= bit_of(deed->left.cell) | bit_of(deed->right.cell);
	}
	return after;
}

static uint64_t returned_after(const struct chart *chart, uint32_t node)
{
	uint64_t cells = chart->nodes[node].transfer == TRANSFER_RETURN ? result_bit(chart) : 0;

	vec_each(next, &flow_node(chart->flow, node)->successors)
		cells |= chart->returned[*next];
	return cells;
}

/* For each node, the cells whose value before it may become the routine's result. */
static void find_returned(struct chart *chart)
{
	size_t count = chart->flow->nodes.count;

	if (chart->returned)
		return;
	chart->returned = arena_alloc(&chart->body.arena, count, sizeof(*chart->returned));
	for (bool is_growing = true; is_growing;) {
		is_growing = false;
		for (uint32_t node = (uint32_t)count; node--;) {
			uint64_t before = returned_before(chart, node, returned_after(chart, node));

			is_growing |= before != chart->returned[node];
			chart->returned[node] = before;
		}
	}
}

bool call_may_be_returned(struct chart *chart, uint32_t node)
{
	find_returned(chart);
	return chart->nodes[node].transfer == TRANSFER_TAIL_CALL ||
	       (chart->nodes[node].transfer == TRANSFER_CALL &&
		returned_after(chart, node) & result_bit(chart));
}

struct holders holders_after(struct chart *chart, uint32_t at, struct holders holders)
{
	const struct chart_node *node = &chart->nodes[at];

	find_returned(chart);
	deed_each(deed, node)
	{
		bool is_in_slot = deed->kind >= DEED_LOAD && deed->kind <= DEED_STORE &&
				  holders.cells & HELD_IN_SLOT &&
				  is_same_slot(slot_of(node, deed), holders.slot);

		if (deed->kind == DEED_STORE && holders.cells & bit_of(deed->right.cell)) {
			holders.slot = slot_of(node, deed);
			holders.cells |= HELD_IN_SLOT;
		} else if (deed->kind == DEED_STORE) {
			holders.cells &= is_in_slot ? ~HELD_IN_SLOT : UINT64_MAX;
		} else if (is_in_slot ||
			   (passes_on(deed) && holders.cells & bit_of(deed->left.cell))) {
			holders.cells |= bit_of(deed->result);
		} else if (!deed->when.is_set) {
			holders.cells &= ~bit_of(deed->result);
		}
	}
	if (node->transfer == TRANSFER_CALL)
		holders.cells &= kept_by_calls(chart);
	holders.cells &= returned_after(chart, at);
	return holders;
}

struct holders holders_made_by(struct chart *chart, uint32_t at)
{
	const struct chart_node *node = &chart->nodes[at];
	struct holders holders = {0};

	find_returned(chart);
	deed_each(deed, node)
	{
		holders.cells |= deed->kind == DEED_STORE ? HELD_IN_SLOT : bit_of(deed->result);
		if (deed->kind == DEED_STORE)
			holders.slot = slot_of(node, deed);
	}
	holders.cells &= returned_after(chart, at);
	return holders;
}

/* Where a constant must be before a node, to be in all of `wanted` after it. False if it cannot. */
static bool wanted_before(const struct chart *chart, uint32_t index, struct holders *wanted,
			  int32_t constant)
{
	const struct chart_node *node = &chart->nodes[index];

	if (node->transfer == TRANSFER_CALL && wanted->cells & ~kept_by_calls(chart))
		return false;
	for (const struct deed *deed = node->deeds + node->deed_count; deed-- > node->deeds;) {
		bool is_store = deed->kind == DEED_STORE;
		uint64_t written = !is_store ? bit_of(deed->result)
				   : is_same_slot(slot_of(node, deed), wanted->slot) ? HELD_IN_SLOT
										     : 0;
		struct operand source = is_store ? deed->right : deed->left;

		if (!(wanted->cells & written))
			continue;
		if (!deed->when.is_set)
			wanted->cells &= ~written;
		if (deed->kind == DEED_LOAD && !(wanted->cells & HELD_IN_SLOT))
			*wanted =
				(struct holders){wanted->cells | HELD_IN_SLOT, slot_of(node, deed)};
		else if ((is_store || passes_on(deed)) && source.cell < CELL_COUNT)
			wanted->cells |= bit_of(source.cell);
		else if ((!is_store && !passes_on(deed)) || !is_constant(source, constant))
			return false;
	}
	return true;
}

struct errand {
	uint32_t node;
	struct holders holders;
};

typedef VEC(struct errand) errand_vec;

static bool is_preset(struct chart *chart, struct errand start, int32_t constant)
{
	AUTO_ARENA struct arena arena = {0};
	uint64_t *seen = arena_alloc(&arena, chart->flow->nodes.count, sizeof(*seen));
	errand_vec pending = {0};

	vec_push(&arena, &pending, start);
	while (pending.count) {
		struct errand errand = pending.items[--pending.count];
		const struct flow_node *node = flow_node(chart->flow, errand.node);

		if (errand.node == chart->flow->entry || node->starts_unseen)
			return false;
		vec_each(from, &node->predecessors) {
			struct holders wanted = errand.holders;

			if (!(wanted.cells & ~seen[*from]))
				continue;
			seen[*from] |= wanted.cells;
			if (!wanted_before(chart, *from, &wanted, constant))
				return false;
			if (wanted.cells)
				vec_push(&arena, &pending, {*from, wanted});
		}
	}
	return true;
}

bool holders_are_preset(struct chart *chart, uint32_t node, struct holders holders,
			int32_t constant)
{
	for (uint64_t left = holders.cells; left; left &= left - 1) {
		if (is_preset(chart, (struct errand){node, {left & -left, holders.slot}}, constant))
			return true;
	}
	return false;
}

/* Marks the nodes before which a value is given up. Returns whether one is new. */
static bool mark_losses(struct chart *chart, struct errand start, bool *is_loss,
			struct arena *arena)
{
	uint64_t *seen = arena_alloc(arena, chart->flow->nodes.count, sizeof(*seen));
	errand_vec pending = {0};
	bool has_new = false;

	vec_push(arena, &pending, start);
	while (pending.count) {
		struct errand errand = pending.items[--pending.count];
		const struct flow_node *node = flow_node(chart->flow, errand.node);

		if (chart->blocks[node->block].is_dead_end)
			continue;
		errand.holders.cells &= chart->returned[errand.node];
		if (!errand.holders.cells) {
			has_new |= !is_loss[errand.node];
			is_loss[errand.node] = true;
		}
		if (!(errand.holders.cells & ~seen[errand.node]))
			continue;
		seen[errand.node] |= errand.holders.cells;
		errand.holders = holders_after(chart, errand.node, errand.holders);
		vec_each(next, &node->successors)
			vec_push(arena, &pending, {*next, errand.holders});
	}
	return has_new;
}

bool holders_escape(struct chart *chart, uint32_t taken, uint32_t other, struct holders holders)
{
	AUTO_ARENA struct arena arena = {0};
	bool *is_loss = arena_alloc(&arena, chart->flow->nodes.count, sizeof(*is_loss));

	find_returned(chart);
	if (taken != NO_INDEX)
		mark_losses(chart, (struct errand){taken, holders}, is_loss, &arena);
	return mark_losses(chart, (struct errand){other, holders}, is_loss, &arena);
}

static bool node_makes_constant(const struct chart *chart, uint32_t node, int32_t constant)
{
	deed_each(deed, &chart->nodes[node])
	{
		if (deed->kind == DEED_STORE
			    ? is_constant(deed->right, constant)
			    : deed->kind == DEED_COPY && is_constant(deed->left, constant))
			return true;
	}
	return false;
}

/* Whether a node loads the constant, and nothing can replace it before the routine returns. */
static bool seals_result(struct chart *chart, uint32_t node, int32_t constant)
{
	if (!node_makes_constant(chart, node, constant) || chart->nodes[node].moves_if.is_set ||
	    !flow_node(chart->flow, node)->falls_through)
		return false;
	return !holders_escape(chart, NO_INDEX, node + 1, holders_made_by(chart, node));
}

bool can_avoid_constant(struct chart *chart, uint32_t node, uint32_t avoided, int32_t constant)
{
	AUTO_WALK struct walk walk = walk_start(chart->flow);

	for (walk_add(&walk, node); walk_next(&walk, &node);) {
		if (node == avoided || seals_result(chart, node, constant))
			continue;
		if (chart->nodes[node].transfer >= TRANSFER_RETURN)
			return true;
		walk_add_successors(&walk, node);
	}
	return false;
}
