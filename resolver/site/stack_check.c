#include "resolver/site/stack_check.h"

/* In instructions. A retry saves and restores each register that may hold an argument. */
enum {
	LONGEST_CHECK = 16,
	LONGEST_RETRY = 96,
};

/* Whether one call, and no branch, lies between a node and the routine's entry. */
static bool is_retry(const struct flow_graph *flow, uint32_t index)
{
	size_t calls = 0;

	for (size_t i = 0; i < LONGEST_RETRY && index != flow->entry; i++) {
		const struct flow_node *node = flow_node(flow, index);

		if (node->successors.count != 1)
			return false;
		calls += node->instruction.flow == FLOW_CALL;
		index = node->successors.items[0];
	}
	return index == flow->entry && calls == 1;
}

/* What follows the check makes the frame, and on arm that begins with a store that takes no probe.
 */
static uint64_t first_probeable(struct body *body, const struct flow_node *node)
{
	bool is_refused =
		rules_verdict(body->rules, node->address, PROBE_INSTRUCTION, 0, &body->arena)
			.kind == VERDICT_BAD_INSTRUCTION;

	return is_refused && node->instruction.flow == FLOW_NEXT && node->falls_through &&
			       node[1].predecessors.count == 1
		       ? node[1].address
		       : node->address;
}

uint64_t stack_check_end(struct body *body)
{
	const struct flow_graph *flow = body_flow(body);
	uint64_t end = body_routine(body)->entry.address;
	uint32_t index = flow->entry;

	/* A large frame takes two tests. The retry may lie on either side of each. */
	for (size_t i = 0; i < LONGEST_CHECK && index != NO_INDEX; i++) {
		const struct flow_node *node = flow_node(flow, index);
		const uint32_t *next = node->successors.items;

		if (node->successors.count == 1 && node->instruction.flow != FLOW_CALL) {
			index = next[0];
			continue;
		}
		if (node->successors.count != 2 ||
		    is_retry(flow, next[0]) == is_retry(flow, next[1]))
			break;
		index = next[is_retry(flow, next[0])];
		end = first_probeable(body, flow_node(flow, index));
	}
	return end;
}
