#include "resolver/value/scrutiny.h"

#include "resolver/base/hash.h"
#include "resolver/flow/loops.h"
#include "resolver/flow/stack_slots.h"
#include "resolver/flow/walk.h"
#include "resolver/site/labels.h"
#include "resolver/site/whereabouts.h"

struct claim {
	const struct vantage *vantage;
	const struct flow_graph *flow;
	uint32_t node; /* of the spot */
	const struct location *location;
	const struct stay *stay;
};

static bool is_claimed_at(const struct claim *claim, struct moment moment)
{
	struct stay stay;

	return body_stay_at(claim->vantage->body, claim->location, moment, &stay) &&
	       stays_agree(&stay, claim->stay);
}

/*
 * Where a label is among the views is a guess, so a location that ends there may be that of the
 * block before. It holds for a jump too if the jump has it.
 */
static bool may_miss_a_jump(const struct claim *claim)
{
	const struct flow_node *node = flow_node(claim->flow, claim->node);

	if (claim->stay->end.address != node->address || claim->vantage->spot->stand_in ||
	    !node_has_label(claim->vantage->body, claim->node) ||
	    is_claimed_at(claim, (struct moment){node->address, LAST_VIEW}))
		return false;
	vec_each(from, &node->predecessors) {
		struct moment jump = {flow_node(claim->flow, *from)->address, LAST_VIEW};

		if (*from + 1 != claim->node && !is_claimed_at(claim, jump))
			return true;
	}
	return false;
}

static bool is_in_stay(const struct claim *claim, uint32_t node)
{
	const struct flow_node *at = flow_node(claim->flow, node);

	return stay_holds(claim->stay, (struct moment){at->address, LAST_VIEW});
}

/* Whether the same stay goes on from before an instruction to after it. */
static bool spans(const struct claim *claim, uint32_t node)
{
	const struct flow_node *at = flow_node(claim->flow, node);

	return is_in_stay(claim, node) &&
	       stay_holds(claim->stay, (struct moment){at->address + at->instruction.length, 0});
}

static bool reaches_unwritten(const struct claim *claim, uint32_t from, uint64_t bit)
{
	AUTO_WALK struct walk walk = walk_start(claim->flow);

	walk_add_successors(&walk, from);
	for (uint32_t node; !walk_has_met(&walk, claim->node) && walk_next(&walk, &node);) {
		if (!flow_writes(claim->flow, node, bit))
			walk_add_successors(&walk, node);
	}
	return walk_has_met(&walk, claim->node);
}

/*
 * GCC joins two loads into one, and leaves the start of a variable where its own load was. Such a
 * stay begins out of nothing, shortly before the load.
 */
static bool awaits_pair(const struct claim *claim, uint32_t load, uint64_t bit)
{
	struct stay stay;

	if (!body_stay_at(claim->vantage->body, claim->location,
			  (struct moment){flow_node(claim->flow, load)->address, LAST_VIEW}, &stay))
		return false;
	uint32_t start = flow_find(claim->flow, stay.start.address);
	uint32_t first = flow_block_of(claim->flow, load)->first;

	if (start == NO_INDEX || start <= first)
		return false;
	for (uint32_t node = first; node < load; node++) {
		if (flow_node(claim->flow, node)->instruction.writes & bit)
			return false;
	}
	return true;
}

/* The loads of two that write a variable's register while it is said to stay there. */
static const u32_vec *pairs_across(const struct claim *claim, uint64_t bit)
{
	struct body *body = claim->vantage->body;
	const struct debug_ref *owner = &claim->location->owner;
	uint64_t key = hash_bytes(hash_bytes(bit, owner, sizeof(*owner)),
				  claim->stay->expression.data, claim->stay->expression.size);
	u32_vec *loads = memo_find(&body->pair_loads, key);

	if (loads)
		return loads;
	memo_keep(&body->pair_loads, key, loads = arena_new(&body->arena, u32_vec));
	vec_each(load, &claim->flow->pair_loads) {
		const struct flow_node *node = flow_node(claim->flow, *load);

		if (flow_writes(claim->flow, *load, bit) &&
		    is_claimed_at(claim, (struct moment){node->address, LAST_VIEW}) &&
		    is_claimed_at(claim,
				  (struct moment){node->address + node->instruction.length, 0}))
			vec_push(&body->arena, loads, *load);
	}
	return loads;
}

/* GCC's tracking can miss what a load of two registers does to one of them. */
static bool scrutinise_pairs(const struct claim *claim, uint64_t bit)
{
	if (!claim->flow->pair_loads.count)
		return true;
	const u32_vec *loads = pairs_across(claim, bit);

	vec_each(load, loads) {
		uint32_t i = *load;
		const struct flow_node *node = flow_node(claim->flow, i);

		if (awaits_pair(claim, i, bit)) {
			if (claim->node <= i && is_in_stay(claim, i))
				return vantage_fail(
					claim->vantage,
					"the DWARF names a register that is loaded only after this "
					"instruction");
		} else if (node->instruction.writes == (bit | bit >> 1) &&
			   reaches_unwritten(claim, i, bit)) {
			return vantage_fail(
				claim->vantage,
				"the DWARF names a register that a load of two has overwritten");
		}
	}
	return true;
}

/*
 * An assignment is the last thing that its statement does. So a write is none if the statement goes
 * on to a call, or into an inlined function.
 */
static bool is_mid_statement(const struct claim *claim, uint32_t write)
{
	struct body *body = claim->vantage->body;
	struct copy *own = claim->vantage->spot->copy;

	for (uint32_t i = write + 1; i <= flow_block_of(claim->flow, write)->last; i++) {
		const struct flow_node *node = flow_node(claim->flow, i);

		for (size_t row = body_row_from(body, (struct moment){node->address, 0});
		     row < body->rows.count && body->rows.items[row].at.address == node->address;
		     row++) {
			struct statement next = statement_of(body, &body->rows.items[row]);

			if (next.row)
				return next.copy->whole != own->whole &&
				       copy_is_inside(next.copy, own) && spans(claim, i);
			if (body->rows.items[row].is_statement)
				return false;
		}
		if (node->instruction.flow == FLOW_CALL)
			return spans(claim, i);
	}
	return false;
}

/* The writes to a stay's register that are no assignments. All sites in the stay share them. */
struct intrusions {
	u32_vec nodes;
	uint32_t searched_to;
};

static const u32_vec *intrusions_before(const struct claim *claim, uint64_t bit)
{
	struct body *body = claim->vantage->body;
	const struct stay *stay = claim->stay;
	const uint64_t question[] = {stay->start.address,
				     stay->start.view,
				     stay->end.address,
				     stay->end.view,
				     bit,
				     claim->vantage->spot->copy->copy_id};
	uint64_t key = hash_bytes(0, question, sizeof(question));
	struct intrusions *known = memo_find(&body->intrusions, key);

	if (!known) {
		known = arena_new(&body->arena, struct intrusions);
		known->searched_to = flow_find(claim->flow, stay->start.address);
		memo_keep(&body->intrusions, key, known);
	}
	for (; known->searched_to < claim->node; known->searched_to++) {
		uint32_t node = known->searched_to;

		if (flow_writes(claim->flow, node, bit) && spans(claim, node) &&
		    is_mid_statement(claim, node))
			vec_push(&body->arena, &known->nodes, node);
	}
	return &known->nodes;
}

/*
 * GCC sometimes loses track, and a stay goes on over code that uses its register for other things.
 */
static bool is_stale(const struct claim *claim, uint64_t bit)
{
	const u32_vec *nodes = intrusions_before(claim, bit);

	/* The nearest is the likeliest to lead here. */
	for (size_t i = partition_point(nodes->items, nodes->count, node, *node < claim->node);
	     i--;) {
		if (flow_reaches(claim->flow, nodes->items[i], claim->node))
			return true;
	}
	return false;
}

static bool scrutinise_plain_register(const struct claim *claim, uint64_t bit)
{
	if (claim->location->kind == LOCATION_LIST && is_stale(claim, bit))
		return vantage_fail(claim->vantage, "the DWARF names a register that the code has "
						    "since used for something else");
	/*
	 * Where GCC has tracked a variable nowhere, it names the register that it once meant for
	 * it, for the whole function. That is believed only where one instruction can have set it.
	 */
	if (claim->location->kind == LOCATION_FIXED && !claim->location->is_of_parameter &&
	    !flow_has_sole_writer(claim->flow, claim->node, bit))
		return vantage_fail(claim->vantage, "the DWARF names one register for the whole "
						    "function, and the code does not "
						    "bear that out");
	return scrutinise_pairs(claim, bit);
}

/* GCC takes an assignment by a conditional instruction as made, whatever the condition. */
static bool is_set_on_condition(const struct claim *claim, const struct piece *piece)
{
	struct body *body = claim->vantage->body;
	struct moment start = claim->stay->start;
	uint32_t index = flow_find(claim->flow, start.address);

	if (index == NO_INDEX || !index || claim->vantage->spot->stand_in)
		return false;
	const struct instruction *before = &flow_node(claim->flow, index - 1)->instruction;
	bool is_amid = flow_node(claim->flow, index)->instruction.is_predicated;

	if (!before->is_predicated || before->flow != FLOW_NEXT)
		return false;
	/* The other branch's store is still to come. */
	if (piece->kind == PIECE_MEMORY)
		return index == claim->node && is_amid &&
		       flow_store(claim->flow, index - 1).kind != STORE_NONE;
	if (piece->kind != PIECE_VALUE || !value_is_constant(&piece->value))
		return false;
	/* An assignment of a later statement is another matter. */
	for (size_t i = body_row_from(body, (struct moment){start.address, 0});
	     i < body->rows.count && moment_compare(body->rows.items[i].at, start) < 0; i++) {
		if (body->rows.items[i].is_statement)
			return is_amid;
	}
	return true;
}

static bool scrutinise_piece(const struct claim *claim, const struct piece *piece)
{
	const struct value *value = &piece->value;
	bool is_plain_register = value->base == BASE_REGISTER && !value->depth;

	if (piece->kind == PIECE_VALUE && is_plain_register && piece->size == WHOLE_OBJECT &&
	    value->number < 64 && claim->vantage->body->has_markers)
		return scrutinise_plain_register(claim, UINT64_C(1) << value->number);
	if (claim->location->kind == LOCATION_FIXED)
		return true;
	/* With the marks of a block, GCC has lost its assignments. */
	if (claim->vantage->spot->is_unmarked && claim->vantage->body->has_markers &&
	    piece->kind == PIECE_VALUE && value_is_constant(value))
		return vantage_fail(
			claim->vantage,
			"the DWARF gives a constant, and has lost track of the statements here");
	if (is_set_on_condition(claim, piece))
		return vantage_fail(
			claim->vantage,
			"the DWARF gives a value that only a conditional instruction has set");
	if (piece->kind == PIECE_MEMORY && is_plain_register &&
	    flow_fills_slot_later(claim->flow, flow_find(claim->flow, claim->vantage->address),
				  (uint16_t)value->number, value->addend))
		return vantage_fail(
			claim->vantage,
			"the DWARF names a stack slot that is filled only after this instruction");
	return true;
}

bool scrutiny_check(const struct vantage *vantage, const struct location *location,
		    const struct stay *stay, const piece_vec *pieces)
{
	if (!vantage->body || vantage_is_at_routine_entry(vantage))
		return true;
	const struct flow_graph *flow = body_flow(vantage->body);
	struct claim claim = {vantage, flow, flow_find(flow, vantage->spot->at.address), location,
			      stay};

	if (claim.node == NO_INDEX || flow_find(flow, vantage->address) == NO_INDEX)
		return true;
	if (may_miss_a_jump(&claim))
		return vantage_fail(
			vantage,
			"several paths join here, and the DWARF may say where it is on only one");
	vec_each(piece, pieces) {
		if (!scrutinise_piece(&claim, piece))
			return false;
	}
	return true;
}
