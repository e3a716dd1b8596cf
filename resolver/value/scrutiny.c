#include "resolver/value/scrutiny.h"

#include "resolver/flow/walk.h"
#include "resolver/site/labels.h"
#include "resolver/site/whereabouts.h"

struct claim {
	const struct vantage *vantage;
	const struct flow_graph *flow;
	uint32_t node; /* of the spot */
	const struct attribute *location;
	const struct stay *stay;
};

static bool is_claimed_at(const struct claim *claim, struct moment moment)
{
	struct bytes expression;

	return location_at(claim->location, moment, &expression) &&
	       same_expression(expression, claim->stay->expression);
}

/*
 * Where a label is among the views is a guess, so a location that ends there may be that of the
 * block before. It holds for a jump too if the jump has it.
 */
static bool may_miss_a_jump(const struct claim *claim)
{
	const struct flow_node *node = flow_node(claim->flow, claim->node);

	if (claim->stay->end.address != node->address || claim->vantage->spot->stand_in ||
	    !has_label(claim->vantage->body, claim->node) ||
	    is_claimed_at(claim, (struct moment){node->address, LAST_VIEW}))
		return false;
	vec_each(from, &node->predecessors) {
		struct moment jump = {flow_node(claim->flow, *from)->address, LAST_VIEW};

		if (*from + 1 != claim->node && !is_claimed_at(claim, jump))
			return true;
	}
	return false;
}

static bool reaches_unwritten(const struct claim *claim, uint32_t from, uint64_t bit)
{
	AUTO_WALK struct walk walk = walk_start(claim->flow);

	walk_add_successors(&walk, from);
	for (uint32_t node; !walk.seen[claim->node] && walk_next(&walk, &node);) {
		uint64_t writes = flow_node(claim->flow, node)->instruction.writes;

		if (writes == ALL_REGISTERS || !(writes & bit))
			walk_add_successors(&walk, node);
	}
	return walk.seen[claim->node];
}

/* GCC's tracking can miss that a load of two registers overwrites the second. */
static bool is_lost_to_pair(const struct claim *claim, uint64_t dwarf_register)
{
	if (!claim->flow->image->arch->loads_register_pairs || dwarf_register >= 64 ||
	    dwarf_register % 2 == 0)
		return false;
	uint64_t bit = UINT64_C(1) << dwarf_register;

	for (uint32_t i = 0; i < claim->flow->nodes.count; i++) {
		const struct flow_node *node = flow_node(claim->flow, i);

		if (node->instruction.writes == (bit | bit >> 1) && node->is_reached &&
		    is_claimed_at(claim, (struct moment){node->address, LAST_VIEW}) &&
		    is_claimed_at(claim,
				  (struct moment){node->address + node->instruction.length, 0}) &&
		    reaches_unwritten(claim, i, bit))
			return true;
	}
	return false;
}

/* GCC takes an assignment by a conditional instruction as made, whatever the condition. */
static bool is_set_on_condition(const struct claim *claim)
{
	struct body *body = claim->vantage->body;
	struct moment start = claim->stay->start;
	uint32_t index = flow_find(claim->flow, start.address);

	if (index == NO_INDEX || !index || claim->vantage->spot->stand_in)
		return false;
	const struct instruction *before = &flow_node(claim->flow, index - 1)->instruction;

	if (!before->is_predicated || before->flow != FLOW_NEXT)
		return false;
	/* An assignment of a later statement is another matter. */
	for (size_t i = body_row_from(body, (struct moment){start.address, 0});
	     i < body->rows.count && moment_compare(body->rows.items[i].at, start) < 0; i++) {
		if (body->rows.items[i].is_statement)
			return flow_node(claim->flow, index)->instruction.is_predicated;
	}
	return true;
}

static const char *scrutinise_piece(const struct claim *claim, const struct piece *piece)
{
	const struct value *value = &piece->value;
	bool is_plain_register = value->base == BASE_REGISTER && !value->depth;

	if (piece->kind == PIECE_VALUE && is_plain_register && piece->size == WHOLE_OBJECT &&
	    is_lost_to_pair(claim, value->number))
		return "the DWARF names a register that a load of two has overwritten";
	if (piece->kind == PIECE_VALUE && value_is_constant(value) && is_set_on_condition(claim))
		return "the DWARF gives a constant that only a conditional instruction has set";
	if (piece->kind == PIECE_MEMORY && is_plain_register &&
	    flow_fills_slot_later(claim->flow, flow_find(claim->flow, claim->vantage->address),
				  (uint16_t)value->number, value->addend))
		return "the DWARF names a stack slot that is filled only after this instruction";
	return NULL;
}

const char *scrutinise(const struct vantage *vantage, const struct attribute *location,
		       const struct stay *stay, const piece_vec *pieces)
{
	if (!vantage->body || attribute_is_block(location) || vantage_is_at_host_entry(vantage))
		return NULL;
	const struct flow_graph *flow = body_flow(vantage->body);
	struct claim claim = {vantage, flow, flow_find(flow, vantage->spot->at.address), location,
			      stay};
	const char *reason = NULL;

	if (claim.node == NO_INDEX || flow_find(flow, vantage->address) == NO_INDEX)
		return NULL;
	if (may_miss_a_jump(&claim))
		return "several paths join here, and the DWARF may say where it is on only one";
	for (size_t i = 0; i < pieces->count && !reason; i++)
		reason = scrutinise_piece(&claim, &pieces->items[i]);
	return reason;
}

const char *scrutinise_register(const struct vantage *vantage, uint64_t dwarf_register)
{
	const struct move *move = &vantage->move;

	if (dwarf_register >= 64 || !(move->effects.registers >> dwarf_register & 1))
		return NULL;
	/* Past an instruction that we do not know, the DWARF has been asked again. */
	if (move->effects.registers == ALL_REGISTERS && move->is_ahead && !vantage->spot->stand_in)
		return NULL;
	return move->is_ahead ? "the probe had to be moved, to after an instruction that changes it"
			      : "the probe had to be moved, to before an instruction that sets it";
}

const char *scrutinise_memory(const struct vantage *vantage)
{
	if (!vantage->move.effects.memory)
		return NULL;
	return vantage->move.is_ahead
		       ? "the probe had to be moved, to after an instruction that may change it"
		       : "the probe had to be moved, to before an instruction that may change it";
}
