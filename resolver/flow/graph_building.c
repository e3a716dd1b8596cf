/* Makes a graph: decodes the nodes, links them, and finds what is reached and the blocks. */
#include "resolver/flow/edges.h"
#include "resolver/flow/walk.h"
#include "resolver/image/relocation.h"

static void decode_range(struct flow_graph *flow, const u64_vec *starts, struct range range,
			 struct arena *arena)
{
	const struct image *image = flow->image;
	size_t next = partition_point(starts->items, starts->count, start, *start < range.start);
	struct code code = flow_code_at(flow, range.start);
	bool is_in_step = range.start == code.address;

	code.size = (size_t)MIN(code.size, range.end - code.address);
	for (uint64_t address = range.start; address < range.end;) {
		struct flow_node node = {.address = address, .rank = NO_INDEX};

		while (next < starts->count && starts->items[next] <= address)
			next++;
		/* A known start brings us back in step after data. */
		uint64_t limit =
			next < starts->count ? MIN(starts->items[next], range.end) : range.end;

		node.is_decoded = image->arch->decode && address - code.address < code.size &&
				  image->arch->decode(&code, (size_t)(address - code.address),
						      &node.instruction) &&
				  node.instruction.length &&
				  node.instruction.length <= limit - address;
		if (!node.is_decoded)
			node.instruction = (struct instruction){.writes = ALL_REGISTERS};
		is_in_step &= node.is_decoded;
		node.is_in_step = is_in_step;
		image_relocate_branch(image, address, &node.instruction);
		if (node.instruction.loads_pair)
			vec_push(arena, &flow->pair_loads, (uint32_t)flow->nodes.count);
		vec_push(arena, &flow->nodes, node);
		address = node.is_decoded ? address + node.instruction.length : limit;
	}
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left;
	const struct edge *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void set_successors(struct flow_graph *flow, edge_vec *edges, struct arena *arena)
{
	uint32_t *room = arena_alloc(arena, flow->nodes.count + edges->count, sizeof(*room));
	size_t next = 0;

	vec_sort_unique(edges, compare_edges);
	for (uint32_t i = 0; i < flow->nodes.count; i++) {
		struct flow_node *node = &flow->nodes.items[i];

		node->successors.items = room;
		if (node->falls_through)
			*room++ = i + 1;
		for (; next < edges->count && edges->items[next].from == i; next++) {
			if (!node->falls_through || edges->items[next].to != i + 1)
				*room++ = edges->items[next].to;
		}
		node->successors.count = (uint32_t)(room - node->successors.items);
	}
}

static void reach_from(struct flow_graph *flow, struct walk *walk, uint32_t start,
		       uint32_t *next_rank)
{
	walk_add(walk, start);
	for (uint32_t index; walk_next(walk, &index);) {
		flow->nodes.items[index].is_reached = true;
		flow->nodes.items[index].rank = (*next_rank)++;
		walk_add_successors(walk, index);
	}
}

static void find_reached(struct flow_graph *flow, const u64_vec *starts)
{
	AUTO_WALK struct walk walk = walk_start(flow);
	uint32_t next_rank = 0;
	uint32_t index = 0;

	reach_from(flow, &walk, flow->entry, &next_rank);
	flow->entry_reach = next_rank;
	vec_each(start, starts) {
		while (index < flow->nodes.count && flow_node(flow, index)->address < *start)
			index++;
		if (index < flow->nodes.count && flow_node(flow, index)->address == *start &&
		    !walk_has_met(&walk, index)) {
			flow->nodes.items[index].starts_unseen = true;
			reach_from(flow, &walk, index, &next_rank);
		}
	}
}

static void set_predecessors(struct flow_graph *flow, size_t most_edges, struct arena *arena)
{
	uint32_t *room = arena_alloc(arena, most_edges, sizeof(*room));
	struct flow_node *nodes = flow->nodes.items;

	vec_each(node, &flow->nodes) {
		for (uint32_t i = 0; node->is_reached && i < node->successors.count; i++)
			nodes[node->successors.items[i]].predecessors.count++;
	}
	vec_each(node, &flow->nodes) {
		node->predecessors.items = room;
		room += node->predecessors.count;
		node->predecessors.count = 0;
	}
	for (uint32_t from = 0; from < flow->nodes.count; from++) {
		for (uint32_t i = 0; nodes[from].is_reached && i < nodes[from].successors.count;
		     i++) {
			struct node_list *list =
				&nodes[nodes[from].successors.items[i]].predecessors;

			list->items[list->count++] = from;
		}
	}
}

static void set_blocks(struct flow_graph *flow, struct arena *arena)
{
	for (uint32_t i = 0; i < flow->nodes.count; i++) {
		struct flow_node *node = &flow->nodes.items[i];

		if (!i || i == flow->entry || node->predecessors.count != 1 ||
		    node->predecessors.items[0] != i - 1 || !node[-1].falls_through ||
		    flow_branches(node - 1))
			vec_push(arena, &flow->blocks, {i, i});
		vec_last(&flow->blocks)->last = i;
		node->block = (uint32_t)flow->blocks.count - 1;
	}
}

/* Instructions are seldom shorter than this on average. Debug info may lie about the ranges. */
static size_t likely_node_count(const struct flow_source *source)
{
	enum {
		SHORT_INSTRUCTION = 3,
		MOST_RESERVED = 1 << 16
	};
	uint64_t bytes = 0;

	vec_each(range, &source->ranges)
		bytes += range->end - range->start;
	return (size_t)MIN(bytes / SHORT_INSTRUCTION, MOST_RESERVED);
}

struct flow_graph *flow_build(const struct flow_source *source, struct arena *arena)
{
	struct flow_graph *flow = arena_new(arena, struct flow_graph);
	uint64_t done = 0;

	flow->notes = arena_new(arena, struct flow_notes);
	flow->notes->arena = arena;
	flow->image = source->image;
	flow->is_compact = source->symbol->is_compact;
	vec_reserve(arena, &flow->nodes, likely_node_count(source));
	vec_each(range, &source->ranges) {
		if (range->start < done)
			continue;
		decode_range(flow, &source->starts, *range, arena);
		done = range->end;
	}
	edge_vec edges = edges_find(flow, source, arena);

	flow->entry = flow_find(flow, source->entry);
	set_successors(flow, &edges, arena);
	find_reached(flow, &source->starts);
	set_predecessors(flow, flow->nodes.count + edges.count, arena);
	set_blocks(flow, arena);
	return flow;
}
