#include "resolver/flow/effects.h"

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

#define NO_WRITER NO_INDEX
#define SEVERAL_WRITERS (NO_INDEX - 1)

static uint32_t join_writers(uint32_t one, uint32_t other)
{
	if (one == NO_WRITER || other == NO_WRITER)
		return MIN(one, other);
	return one == other ? one : SEVERAL_WRITERS;
}

/* A node's entry changes twice at most, so each edge is followed no more than three times. */
static uint32_t *find_sole_writers(const struct flow_graph *flow, uint64_t bit)
{
	uint32_t *writers = arena_alloc(flow->notes->arena, flow->nodes.count, sizeof(*writers));
	u32_vec pending = {0};

	for (uint32_t i = 0; i < flow->nodes.count; i++) {
		writers[i] = NO_WRITER;
		if (flow_writes(flow, i, bit))
			vec_push(NULL, &pending, i);
	}
	while (pending.count) {
		uint32_t node = pending.items[--pending.count];
		uint32_t after = join_writers(writers[node],
					      flow_writes(flow, node, bit) ? node : NO_WRITER);

		vec_each(next, &flow_node(flow, node)->successors) {
			uint32_t joined = join_writers(writers[*next], after);

			if (joined != writers[*next])
				vec_push(NULL, &pending, *next);
			writers[*next] = joined;
		}
	}
	free(pending.items);
	return writers;
}

bool flow_has_sole_writer(const struct flow_graph *flow, uint32_t node, uint64_t bit)
{
	uint32_t **writers = &flow->notes->sole_writers[__builtin_ctzll(bit)];

	if (!*writers)
		*writers = find_sole_writers(flow, bit);
	return (*writers)[node] < SEVERAL_WRITERS;
}
