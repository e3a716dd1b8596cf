/*
 * No one sign places the label, so each place is given a cost for its signs, and the cheapest is
 * taken. tests/long/labels fits the costs to GCC's assembly output, which does show the labels.
 */
#include "resolver/site/labels.h"

#include "resolver/site/marks.h"

static const int8_t COSTS[SIGN_COUNT] = {
#include "resolver/site/label_costs.inc"
};

/* A label that is placed too early gives false events, and one that is too late only loses some. */
enum {
	CAUTION = 2
};

/* A label's place depends on those before it. The second pass knows them from the first. */
enum pass {
	FIRST_PASS,
	SECOND_PASS,
	PASS_COUNT
};

struct label_notes {
	uint32_t views[PASS_COUNT];
	bool is_known[PASS_COUNT];
};

bool node_has_label(struct body *body, uint32_t index)
{
	const struct flow_node *node = flow_node(body_flow(body), index);

	if (!body->has_markers || !index || !node[-1].is_reached ||
	    node[-1].address + node[-1].instruction.length != node->address)
		return false;
	if (node[-1].falls_through)
		return node->predecessors.count > 1;
	/* Nothing follows the compiler's own jumps, but statements do follow a BUG's trap. */
	return node[-1].instruction.flow == FLOW_TRAP && node->predecessors.count;
}

/* A loop with no row in it is inside one instruction of the compiler's, such as an `asm`. */
static bool starts_inner_loop(struct body *body, uint32_t index)
{
	const struct flow_graph *flow = body_flow(body);
	const struct flow_node *node = flow_node(flow, index);
	const struct row *row = body_row_at(body, node->address);

	vec_each(from, &node->predecessors) {
		if (*from + 1 != index &&
		    (*from < index || body_row_at(body, flow_node(flow, *from)->address) != row))
			return false;
	}
	return true;
}

static uint32_t first_pass(struct body *body, uint32_t node);

static void read_junction(struct junction *junction, struct body *body, uint32_t node,
			  enum pass pass)
{
	struct history_search search = {body, NULL, pass == FIRST_PASS ? NULL : first_pass};

	junction_read(junction, &search, node);
}

void label_junction(struct junction *junction, struct body *body, uint32_t node)
{
	read_junction(junction, body, node, SECOND_PASS);
}

static int cost_of(uint32_t signs)
{
	int cost = 0;

	for (size_t sign = 0; sign < SIGN_COUNT; sign++)
		cost += signs >> sign & 1 ? COSTS[sign] : 0;
	return cost;
}

static uint32_t find_label(struct body *body, uint32_t node, enum pass pass)
{
	struct junction junction;
	size_t best = 0;

	read_junction(&junction, body, node, pass);
	for (size_t place = 1; place <= junction.count; place++) {
		if (cost_of(junction.signs[place]) <=
		    cost_of(junction.signs[best]) + (best ? 0 : CAUTION))
			best = place;
	}
	if (starts_inner_loop(body, node))
		best = junction.count;
	return best ? junction.statements[best - 1].row->at.view + 1 : 0;
}

static uint32_t label_in_pass(struct body *body, uint32_t node, enum pass pass)
{
	if (!node_has_label(body, node))
		return 0;
	if (!body->labels)
		body->labels = arena_alloc(&body->arena, body_flow(body)->nodes.count,
					   sizeof(*body->labels));
	struct label_notes *notes = &body->labels[node];

	if (!notes->is_known[pass]) {
		notes->views[pass] = find_label(body, node, pass);
		notes->is_known[pass] = true;
	}
	return notes->views[pass];
}

static uint32_t first_pass(struct body *body, uint32_t node)
{
	return label_in_pass(body, node, FIRST_PASS);
}

uint32_t label_view(struct body *body, uint32_t node)
{
	return label_in_pass(body, node, SECOND_PASS);
}
