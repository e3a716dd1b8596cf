/*
 * An instruction shows only some of its ways on. A switch has them in a table. A call or a trap
 * may have none. And the kernel adds its own: static keys, fixups of faulting accesses, and code
 * that is replaced at boot. The last two pass through stubs, which lie outside the function.
 */
#include "resolver/flow/edges.h"

#include "resolver/image/relocation.h"

enum {
	LONGEST_STUB = 16, /* instructions */
	MAX_CASES = 1 << 16,
};

struct linker {
	struct flow_graph *flow;
	const struct flow_source *source;
	struct arena *arena;
	edge_vec edges;
};

static bool add_edge(struct linker *linker, uint32_t from, uint64_t target)
{
	uint32_t to = flow_find(linker->flow, target);

	if (to != NO_INDEX)
		vec_push(linker->arena, &linker->edges, {from, to});
	return to != NO_INDEX;
}

static bool has_next(const struct flow_graph *flow, uint32_t index)
{
	const struct flow_node *node = flow_node(flow, index);

	return index + 1 < flow->nodes.count &&
	       (!node->is_decoded || node[1].address == node->address + node->instruction.length);
}

/* Takes the stub's jumps and writes as the node's own. Returns whether it runs to its end. */
static bool follow_stub(struct linker *linker, uint32_t from, uint64_t address, size_t size)
{
	const struct image *image = linker->flow->image;
	struct bytes bytes = elf_bytes_at(image->code, address);
	struct code code = flow_code(linker->flow, from);
	struct instruction step;
	size_t offset = 0;

	code.bytes = bytes.data;
	code.size = MIN(bytes.size, size);
	code.address = address;
	for (size_t i = 0; i < LONGEST_STUB && offset < code.size; i++, offset += step.length) {
		if (!image->arch->decode(&code, offset, &step))
			return false;
		image_relocate_branch(image, address + offset, &step);
		linker->flow->nodes.items[from].instruction.writes |= step.writes;
		if (step.flow == FLOW_JUMP && step.has_target)
			add_edge(linker, from, step.target);
		if (step.flow != FLOW_NEXT && step.flow != FLOW_CALL && !step.is_conditional)
			return false;
	}
	return true;
}

/* A jump to another function is a tail call. */
static void add_jump(struct linker *linker, uint32_t from, uint64_t target)
{
	const struct image *image = linker->flow->image;

	if (add_edge(linker, from, target) || image->kind == IMAGE_PROGRAM)
		return;
	const struct symbol *symbol = symbol_at(&image->symbols, target);

	if ((!symbol || symbol->address != target || !symbol_is_routine(symbol)) &&
	    !image_import_at(image, target))
		follow_stub(linker, from, target, SIZE_MAX);
}

static uint64_t case_address(const struct image *image, const struct jump_table *table,
			     uint32_t number)
{
	uint64_t address = image_wrap(image, table->address + (uint64_t)number * table->entry_size);
	struct cursor cursor = image_cursor(image, address);

	if (table->holds_jumps)
		return address;
	uint64_t entry = table->is_signed ? (uint64_t)cursor_int(&cursor, table->entry_size)
					  : cursor_uint(&cursor, table->entry_size);

	return image_wrap(image, table->base + (entry << table->shift));
}

static bool add_cases(struct linker *linker, uint32_t jump)
{
	const struct flow_graph *flow = linker->flow;
	const struct image *image = flow->image;
	struct lead_up lead_up = {.count = 1};
	struct jump_table table;

	while (lead_up.count < COUNT_OF(lead_up.offsets) && lead_up.count <= jump &&
	       has_next(flow, jump - (uint32_t)lead_up.count))
		lead_up.count++;
	struct code code = flow_code(flow, jump + 1 - (uint32_t)lead_up.count);

	for (uint32_t i = 0; i < lead_up.count; i++)
		lead_up.offsets[i] = (size_t)(flow_node(flow, jump - i)->address - code.address);
	/* A module's code does not hold the addresses of its data until it is loaded. */
	if (!image->arch->jump_table || !image->arch->jump_table(&code, &lead_up, &table) ||
	    (image->kind == IMAGE_MODULE && !table.is_in_code))
		return false;
	size_t first = linker->edges.count;
	uint32_t count = 0;

	/* Without a count, the table ends where an entry leads to no instruction. */
	while (count < (table.count ? table.count : MAX_CASES) &&
	       add_edge(linker, jump, case_address(image, &table, count)))
		count++;
	if (count < table.count)
		linker->edges.count = first;
	return linker->edges.count > first;
}

static void link_node(struct linker *linker, uint32_t index)
{
	struct flow_graph *flow = linker->flow;
	const struct flow_source *source = linker->source;
	struct flow_node *node = &flow->nodes.items[index];

	node->falls_through = has_next(flow, index);
	node->is_delay_slot =
		index && node[-1].instruction.has_delay_slot && !node[-1].is_delay_slot;
	if (node->instruction.has_delay_slot && !node->is_delay_slot)
		return;

	/* A jump takes effect after its delay slot. */
	const struct instruction *mover = &node[-(int)node->is_delay_slot].instruction;
	bool goes_on = mover->is_conditional;

	switch (mover->flow) {
	case FLOW_CALL:
		goes_on |= !mover->has_target ||
			   !source->never_returns(source->context, mover->target);
		break;
	case FLOW_JUMP:
		if (mover->has_target)
			add_jump(linker, index, mover->target);
		else if (!add_cases(linker, index))
			flow->has_computed_jump = true;
		break;
	case FLOW_RETURN:
		break;
	case FLOW_TRAP:
		goes_on |= rules_trap(source->rules, node->address) != TRAP_BUG;
		break;
	case FLOW_NEXT:
		goes_on = true;
	}
	node->falls_through &= goes_on;
}

static void add_hidden_edge(struct linker *linker, const struct hidden_edge *hidden)
{
	struct flow_graph *flow = linker->flow;
	uint32_t from = flow_find(flow, hidden->from);

	if (from == NO_INDEX)
		return;
	struct flow_node *node = &flow->nodes.items[from];

	switch (hidden->kind) {
	case HIDDEN_KEY:
		node->is_jump_label = true;
		node->falls_through = has_next(flow, from);
		add_edge(linker, from, hidden->to);
		break;
	case HIDDEN_FAULT:
		/* The handler may set registers of the entry's choice. */
		node->instruction.writes = ALL_REGISTERS;
		add_jump(linker, from, hidden->to);
		break;
	case HIDDEN_PATCH:
		if (follow_stub(linker, from, hidden->to, hidden->length) &&
		    node->instruction.flow == FLOW_JUMP)
			node->falls_through = has_next(flow, from);
	}
}

/* Where no table tells, a trap before the target of a jump is better taken as an end. */
static void end_at_unlisted_traps(struct linker *linker)
{
	vec_each(edge, &linker->edges) {
		struct flow_node *before = &linker->flow->nodes.items[edge->to - !!edge->to];

		if (edge->to && before->instruction.flow == FLOW_TRAP &&
		    !before->instruction.is_conditional &&
		    rules_trap(linker->source->rules, before->address) == TRAP_UNLISTED)
			before->falls_through = false;
	}
}

edge_vec edges_find(struct flow_graph *flow, const struct flow_source *source, struct arena *arena)
{
	struct linker linker = {.flow = flow, .source = source, .arena = arena};
	hidden_edge_vec hidden = {0};

	for (uint32_t i = 0; i < flow->nodes.count; i++)
		link_node(&linker, i);
	vec_each(range, &source->ranges)
		rules_hidden_edges(source->rules, range->start, range->end, &hidden, arena);
	for (size_t i = 0; i < hidden.count && flow->image->arch->decode; i++)
		add_hidden_edge(&linker, &hidden.items[i]);
	end_at_unlisted_traps(&linker);
	return linker.edges;
}
