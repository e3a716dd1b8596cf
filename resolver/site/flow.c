#include "resolver/site/flow.h"

struct walk walk_start(const struct flow_graph *flow)
{
	return (struct walk){.flow = flow, .seen = xcalloc(flow->nodes.count, 1)};
}

void walk_end(struct walk *walk)
{
	free(walk->seen);
	free(walk->pending.items);
}

void walk_add(struct walk *walk, uint32_t node)
{
	if (node == NO_INDEX || walk->seen[node])
		return;
	walk->seen[node] = true;
	vec_push(NULL, &walk->pending, node);
}

void walk_add_successors(struct walk *walk, uint32_t node)
{
	walk_add(walk, walk->flow->nodes.items[node].successors[0]);
	walk_add(walk, walk->flow->nodes.items[node].successors[1]);
}

void walk_add_predecessors(struct walk *walk, uint32_t node)
{
	vec_each(predecessor, &walk->flow->nodes.items[node].predecessors)
		walk_add(walk, *predecessor);
}

bool walk_next(struct walk *walk, uint32_t *node)
{
	if (!walk->pending.count)
		return false;
	*node = walk->pending.items[--walk->pending.count];
	return true;
}

uint32_t flow_find(const struct flow_graph *flow, uint64_t address)
{
	size_t at = partition_point(flow->nodes.items, flow->nodes.count, node,
				    node->address < address);

	return at < flow->nodes.count && flow->nodes.items[at].address == address ? (uint32_t)at
										  : NO_INDEX;
}

static void decode_range(struct body *body, struct flow_graph *flow, struct range range)
{
	const struct image *image = body->resolver->image;
	const row_vec *rows = body_rows(body);
	size_t next_row = body_row_from(body, (struct moment){range.start, 0});
	const struct symbol *symbol = symbol_at(&image->symbols, range.start);
	struct code code = image_code(image, symbol ? symbol : body->symbol);

	/* Labels inside the function do not end it. */
	code.size =
		(size_t)MIN(elf_bytes_at(image->code, code.address).size, range.end - code.address);
	code.is_compact = body->symbol->is_compact;
	for (uint64_t address = range.start; address < range.end;) {
		struct flow_node node = {.address = address};

		while (next_row < rows->count && rows->items[next_row].at.address <= address)
			next_row++;
		/* A row starts an instruction, which brings us back in step after data. */
		uint64_t limit = next_row < rows->count
					 ? MIN(rows->items[next_row].at.address, range.end)
					 : range.end;

		node.is_decoded = image->arch->decode && address - code.address < code.size &&
				  image->arch->decode(&code, (size_t)(address - code.address),
						      &node.instruction) &&
				  node.instruction.length &&
				  node.instruction.length <= limit - address;
		if (!node.is_decoded)
			node.instruction = (struct instruction){.writes = ALL_REGISTERS};
		image_relocate_branch(image, address, &node.instruction);
		vec_push(&body->arena, &flow->nodes, node);
		address = node.is_decoded ? address + node.instruction.length : limit;
	}
}

static void link_node(struct body *body, struct flow_graph *flow, uint32_t index)
{
	struct flow_node *node = &flow->nodes.items[index];
	const struct flow_node *before = index ? node - 1 : NULL;
	bool has_next =
		index + 1 < flow->nodes.count &&
		(!node->is_decoded || node[1].address == node->address + node->instruction.length);

	node->successors[0] = has_next ? index + 1 : NO_INDEX;
	node->successors[1] = NO_INDEX;
	node->is_delay_slot =
		before && before->instruction.has_delay_slot && !before->is_delay_slot;
	if (node->instruction.has_delay_slot && !node->is_delay_slot)
		return;

	/* A jump takes effect after its delay slot. */
	const struct instruction *mover =
		node->is_delay_slot ? &before->instruction : &node->instruction;
	uint64_t target;

	if (rules_jump_label(body->resolver->rules, node->address, &target)) {
		node->is_jump_label = true;
		node->successors[1] = flow_find(flow, target);
	} else if (mover->flow == FLOW_JUMP || mover->flow == FLOW_RETURN) {
		if (!mover->is_conditional)
			node->successors[0] = NO_INDEX;
		if (mover->has_target)
			node->successors[1] = flow_find(flow, mover->target);
		else if (mover->flow == FLOW_JUMP)
			flow->has_computed_jump = true;
	}
}

/*
 * A BUG never goes on, and a WARN does. What follows either is a block of its own if something
 * jumps to it, and then the trap is better taken as an end than as a way in.
 */
static void end_blocks_at_traps(struct flow_graph *flow)
{
	vec_each(node, &flow->nodes) {
		uint32_t target = node->successors[1];

		if (target != NO_INDEX && target &&
		    flow->nodes.items[target - 1].instruction.flow == FLOW_TRAP)
			flow->nodes.items[target - 1].successors[0] = NO_INDEX;
	}
}

static void reach_from(struct body *body, struct flow_graph *flow, struct walk *walk,
		       uint32_t start)
{
	walk_add(walk, start);
	for (uint32_t index; walk_next(walk, &index);) {
		struct flow_node *node = &flow->nodes.items[index];

		node->is_reached = true;
		walk_add_successors(walk, index);
		for (size_t i = 0; i < COUNT_OF(node->successors); i++) {
			if (node->successors[i] != NO_INDEX)
				vec_push(&body->arena,
					 &flow->nodes.items[node->successors[i]].predecessors,
					 index);
		}
	}
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct range *)left)->start, ((const struct range *)right)->start);
}

const struct flow_graph *body_flow(struct body *body)
{
	if (body->flow)
		return body->flow;
	struct flow_graph *flow = body->flow = arena_new(&body->arena, struct flow_graph);
	const struct copy *host = body_host(body);
	range_vec ranges = instance_ranges(&body->resolver->functions, body->host, &body->arena);
	uint64_t done = 0;

	vec_sort(&ranges, compare_ranges);
	vec_each(range, &ranges) {
		if (range->start < done)
			continue;
		decode_range(body, flow, *range);
		done = range->end;
	}
	for (uint32_t i = 0; i < flow->nodes.count; i++)
		link_node(body, flow, i);
	end_blocks_at_traps(flow);

	AUTO_WALK struct walk walk = walk_start(flow);

	flow->entry = flow_find(flow, host->entry.address);
	reach_from(body, flow, &walk, flow->entry);
	vec_each(row, body_rows(body)) {
		uint32_t index = flow_find(flow, row->at.address);

		if (index != NO_INDEX && !walk.seen[index]) {
			flow->nodes.items[index].starts_unseen = true;
			reach_from(body, flow, &walk, index);
		}
	}
	return flow;
}

/* For each node, the registers that some path from the entry has written before it. */
static uint64_t *find_changed_registers(struct body *body, const struct flow_graph *flow)
{
	uint64_t *changed = arena_alloc(&body->arena, flow->nodes.count, sizeof(*changed));
	uint64_t entry = body_host(body)->entry.address;
	uint64_t padding_end = body_padding_end(body);

	for (size_t i = 0; i < flow->nodes.count; i++) {
		const struct flow_node *node = &flow->nodes.items[i];

		if (node->starts_unseen || !node->is_reached)
			changed[i] = ALL_REGISTERS;
	}
	for (bool is_growing = true; is_growing;) {
		is_growing = false;
		for (size_t i = 0; i < flow->nodes.count; i++) {
			const struct flow_node *node = &flow->nodes.items[i];
			bool is_padding = node->address >= entry && node->address < padding_end;
			uint64_t after = changed[i] | (is_padding ? 0 : node->instruction.writes);

			for (size_t j = 0; j < COUNT_OF(node->successors) && node->is_reached;
			     j++) {
				uint32_t next = node->successors[j];

				if (next != NO_INDEX && (after & ~changed[next])) {
					changed[next] |= after;
					is_growing = true;
				}
			}
		}
	}
	return changed;
}

bool flow_keeps_register(struct body *body, uint64_t address, uint64_t dwarf_register)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t node = flow_find(flow, address);

	/* A computed jump may arrive anywhere but in the first instructions. */
	if (node == NO_INDEX || dwarf_register >= 64 ||
	    (flow->has_computed_jump &&
	     address - body->symbol->address > body_padding_end(body) - body->symbol->address))
		return false;
	if (!body->flow->changed_registers)
		body->flow->changed_registers = find_changed_registers(body, flow);
	return !(body->flow->changed_registers[node] >> dwarf_register & 1);
}
