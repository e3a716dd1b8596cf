/* Many sites ask about the same few slots, so each slot is worked out once, for all nodes. */
#include "resolver/flow/stack_slots.h"

#include <string.h>

#include "resolver/base/range_index.h"
#include "resolver/flow/effects.h"
#include "resolver/flow/walk.h"

/* The sets of nodes are in order. */
struct slot {
	uint64_t place;
	u32_vec stores;
	u32_vec filled_ahead; /* from which a store is reached before any call */
	bool has_unfilled;
	u32_vec unfilled; /* those of them that some path reaches without a store */
};

struct stack_slots {
	range_index stores;	/* by the places that they fill, and numbered by node */
	VEC(struct slot) known; /* by place */
};

/* Gives each register a span of addresses of its own. */
static uint64_t place_of(uint16_t base, int64_t offset)
{
	return ((uint64_t)base << 48) + (UINT64_C(1) << 47) + (uint64_t)offset;
}

static bool has_node(const u32_vec *set, uint32_t node)
{
	size_t at = partition_point(set->items, set->count, item, *item < node);

	return at < set->count && set->items[at] == node;
}

static bool moves_base(const struct flow_graph *flow, uint32_t node, uint16_t base)
{
	return flow_writes(flow, node, UINT64_C(1) << base);
}

static struct stack_slots *slots_of(const struct flow_graph *flow)
{
	struct flow_notes *notes = flow->notes;

	if (notes->slots)
		return notes->slots;
	notes->slots = arena_new(notes->arena, struct stack_slots);
	for (uint32_t node = 0; node < flow->nodes.count; node++) {
		struct store store = flow_store(flow, node);
		uint64_t place = place_of(store.base, store.offset);

		if (store.kind == STORE_AT_OFFSET && store.size)
			vec_push(notes->arena, &notes->slots->stores,
				 {{place, place + store.size - 1}, .number = node});
	}
	range_index_seal(&notes->slots->stores);
	return notes->slots;
}

static void start_at_store(void *walk, const struct indexed_range *store)
{
	walk_add(walk, store->number);
}

static struct slot trace_slot(const struct flow_graph *flow, uint16_t base, uint64_t place)
{
	struct arena *arena = flow->notes->arena;
	AUTO_WALK struct walk walk = walk_start(flow);
	struct slot slot = {.place = place};

	range_index_visit(&slots_of(flow)->stores, place, start_at_store, &walk);
	vec_each(store, &walk.trail->pending)
		vec_push(arena, &slot.stores, *store);
	for (uint32_t node; walk_next(&walk, &node);) {
		vec_push(arena, &slot.filled_ahead, node);
		vec_each(from, &flow_node(flow, node)->predecessors) {
			if (flow_node(flow, *from)->instruction.flow != FLOW_CALL &&
			    !moves_base(flow, *from, base))
				walk_add(&walk, *from);
		}
	}
	vec_sort(&slot.stores, compare_u32);
	vec_sort(&slot.filled_ahead, compare_u32);
	return slot;
}

static struct slot *slot_at(const struct flow_graph *flow, uint16_t base, int64_t offset)
{
	struct stack_slots *slots = slots_of(flow);
	uint64_t place = place_of(base, offset);
	size_t at = partition_point(slots->known.items, slots->known.count, it, it->place < place);

	if (at == slots->known.count || slots->known.items[at].place != place) {
		vec_push(flow->notes->arena, &slots->known, {0});
		memmove(&slots->known.items[at + 1], &slots->known.items[at],
			(slots->known.count - 1 - at) * sizeof(struct slot));
		slots->known.items[at] = trace_slot(flow, base, place);
	}
	return &slots->known.items[at];
}

/* From wherever the frame is made, up to the stores. */
static void find_unfilled(const struct flow_graph *flow, uint16_t base, struct slot *slot)
{
	AUTO_WALK struct walk walk = walk_start(flow);

	for (uint32_t node = 0; node < flow->nodes.count; node++) {
		if (moves_base(flow, node, base))
			walk_add_successors(&walk, node);
	}
	for (uint32_t node; walk_next(&walk, &node);) {
		if (!has_node(&slot->stores, node))
			walk_add_successors(&walk, node);
	}
	vec_each(node, &slot->filled_ahead) {
		if (walk_has_met(&walk, *node))
			vec_push(flow->notes->arena, &slot->unfilled, *node);
	}
	slot->has_unfilled = true;
}

bool flow_fills_slot_later(const struct flow_graph *flow, uint32_t node, uint16_t base,
			   int64_t offset)
{
	if (!flow->image->arch->store || base >= 64 || offset != (int32_t)offset)
		return false;
	struct slot *slot = slot_at(flow, base, offset);

	if (!slot->has_unfilled && has_node(&slot->filled_ahead, node))
		find_unfilled(flow, base, slot);
	return has_node(&slot->unfilled, node);
}
