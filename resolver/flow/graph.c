#include "resolver/flow/graph.h"

uint32_t flow_find(const struct flow_graph *flow, uint64_t address)
{
	size_t at = partition_point(flow->nodes.items, flow->nodes.count, node,
				    node->address < address);

	return at < flow->nodes.count && flow->nodes.items[at].address == address ? (uint32_t)at
										  : NO_INDEX;
}

struct code flow_code_at(const struct flow_graph *flow, uint64_t address)
{
	const struct symbol *symbol = symbol_at(&flow->image->symbols, address);
	struct code code = symbol ? image_code(flow->image, symbol) : (struct code){0};

	code.size = symbol ? elf_bytes_at(flow->image->code, code.address).size : 0;
	code.is_compact = flow->is_compact;
	return code;
}

struct code flow_code(const struct flow_graph *flow, uint32_t node)
{
	return flow_code_at(flow, flow_node(flow, node)->address);
}
