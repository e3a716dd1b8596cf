#include "resolver/flow/effects.h"

#include "resolver/flow/walk.h"

struct store flow_store(const struct flow_graph *flow, uint32_t node)
{
	const struct flow_node *at = flow_node(flow, node);

	if (!at->is_decoded || at->instruction.flow == FLOW_CALL ||
	    at->instruction.flow == FLOW_TRAP)
		return (struct store){.kind = STORE_ANYWHERE};
	if (at->instruction.flow != FLOW_NEXT)
		return (struct store){.kind = STORE_NONE};
	if (!flow->image->arch->store)
		return (struct store){.kind = STORE_ANYWHERE};
	struct code code = flow_code(flow, node);

	return flow->image->arch->store(&code, (size_t)(at->address - code.address));
}

void effects_add(struct effects *effects, const struct flow_graph *flow, uint32_t node)
{
	effects->registers |= flow_node(flow, node)->instruction.writes;
	effects->memory |= flow_store(flow, node).kind != STORE_NONE;
}

uint64_t *flow_changed_registers(const struct flow_graph *flow, struct range padding,
				 struct arena *arena)
{
	uint64_t *changed = arena_alloc(arena, flow->nodes.count, sizeof(*changed));

	for (uint32_t i = 0; i < flow->nodes.count; i++) {
		if (flow_node(flow, i)->starts_unseen || !flow_node(flow, i)->is_reached)
			changed[i] = ALL_REGISTERS;
	}
	for (bool is_growing = true; is_growing;) {
		is_growing = false;
		for (uint32_t i = 0; i < flow->nodes.count; i++) {
			const struct flow_node *node = flow_node(flow, i);
			uint64_t after = changed[i];

			if (!node->is_reached)
				continue;
			if (!range_has(padding, node->address))
				after |= node->instruction.writes;
			vec_each(next, &node->successors) {
				is_growing |= (after & ~changed[*next]) && *next <= i;
				changed[*next] |= after;
			}
		}
	}
	return changed;
}

static bool stores_to(const struct flow_graph *flow, uint32_t node, uint16_t base, int64_t offset)
{
	struct store store = flow_store(flow, node);

	return store.kind == STORE_AT_OFFSET && store.base == base && offset >= store.offset &&
	       offset - store.offset < store.size;
}

static bool moves_base(const struct flow_node *node, uint16_t base)
{
	return node->instruction.writes != ALL_REGISTERS && node->instruction.writes >> base & 1;
}

static bool is_filled_ahead(const struct flow_graph *flow, uint32_t node, uint16_t base,
			    int64_t offset)
{
	AUTO_WALK struct walk walk = walk_start(flow);

	for (walk_add(&walk, node); walk_next(&walk, &node);) {
		if (stores_to(flow, node, base, offset))
			return true;
		if (flow_node(flow, node)->instruction.flow != FLOW_CALL &&
		    !moves_base(flow_node(flow, node), base))
			walk_add_successors(&walk, node);
	}
	return false;
}

bool flow_fills_slot_later(const struct flow_graph *flow, uint32_t node, uint16_t base,
			   int64_t offset)
{
	if (!flow->image->arch->store || base >= 64 || !is_filled_ahead(flow, node, base, offset))
		return false;
	AUTO_WALK struct walk walk = walk_start(flow);

	/* Back to where the frame was made. */
	for (walk_add_predecessors(&walk, node); walk_next(&walk, &node);) {
		if (moves_base(flow_node(flow, node), base))
			return true;
		if (!stores_to(flow, node, base, offset))
			walk_add_predecessors(&walk, node);
	}
	return false;
}
