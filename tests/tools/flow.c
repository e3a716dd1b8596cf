/* flow IMAGE SYMBOL: prints each reached block as "FIRST-LAST ENDING -> SUCCESSOR...", by offset.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tests/tools/tool.h"

static void print_block(const struct flow_graph *flow, const struct flow_block *block,
			uint64_t start)
{
	const struct flow_node *first = flow_node(flow, block->first);
	const struct flow_node *last = flow_node(flow, block->last);

	if (!first->is_reached)
		return;
	printf("%" PRIu64 "-%" PRIu64 " %s%s ->", first->address - start, last->address - start,
	       first->starts_unseen ? "unseen " : "", flow_name(last->instruction.flow));
	vec_each(next, &last->successors)
		printf(" %" PRIu64, flow_node(flow, *next)->address - start);
	putchar('\n');
}

int main(int count, char **arguments)
{
	struct resolver *resolver = open_or_exit(count == 3, arguments, "flow IMAGE SYMBOL");
	const struct symbol *symbol = symbol_named(&resolver->image->symbols, arguments[2]);
	uint32_t routine =
		symbol ? routine_at(&resolver->debug->functions, symbol->address) : NO_INDEX;

	if (routine == NO_INDEX) {
		fprintf(stderr, "no function %s\n", arguments[2]);
	} else {
		AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);
		const struct flow_graph *flow = body_flow(&body);

		vec_each(block, &flow->blocks)
			print_block(flow, block, symbol->address);
	}
	resolver_destroy(resolver);
	return routine == NO_INDEX;
}
