#include "resolver/site/placing.h"

#include "resolver/site/exits.h"

/* The longest run of refused instructions is arm64's, after a load-acquire. */
enum {
	MAX_MOVE = 40
};

static void place_from(const struct rules *rules, enum probe_kind kind, uint64_t steps_from,
		       struct site *site, struct arena *arena)
{
	struct error error;

	site->verdict = rules_verdict(rules, site->address, kind, steps_from, arena);
	site->omission = (struct omission){0};
	if (!rules_place(rules, site->address, &site->place, arena, &error)) {
		site->place = (struct place){0};
		site_omit(site, OMISSION_NO_PLACE, arena_strdup(arena, error.text));
	}
}

void site_place(const struct rules *rules, enum probe_kind kind, struct site *site,
		struct arena *arena)
{
	place_from(rules, kind, 0, site, arena);
}

/* Only the debug info tells which instructions read or write the task's count. */
static bool is_in_preempt_count(struct body *body, uint64_t address)
{
	const struct image *image = body->image;

	if (!image->arch->kernel.steps_with_raised_count || image->kind == IMAGE_PROGRAM)
		return false;
	const struct copy *copy = body_copy_at(body, address);

	return copy->parent && strstr(copy_name(body, copy), "preempt_count");
}

static bool is_in_step(const struct flow_graph *flow, uint64_t address)
{
	uint32_t node = flow_find(flow, address);

	return node != NO_INDEX && flow_node(flow, node)->is_in_step;
}

/* A flow graph that has been built spares the rules decoding the function again. */
static uint64_t start_of_steps(const struct body *body, uint64_t address)
{
	const struct symbol *symbol = body->flow && is_in_step(body->flow, address)
					      ? symbol_at(&body->image->symbols, address)
					      : NULL;

	return symbol && is_in_step(body->flow, symbol->address) ? symbol->address : 0;
}

static void place_in_body(struct body *body, enum probe_kind kind, struct site *site,
			  struct arena *arena)
{
	place_from(body->rules, kind, start_of_steps(body, site->address), site, arena);
	const char *hazard = kind == PROBE_RETURN ? return_probe_hazard(body) : NULL;

	if (site->verdict.kind == VERDICT_ACCEPTED && hazard)
		site->verdict = (struct verdict){VERDICT_REFUSED, "unwinding", hazard};
	if (site->verdict.kind == VERDICT_ACCEPTED && kind == PROBE_INSTRUCTION &&
	    is_in_preempt_count(body, site->address))
		site->verdict =
			(struct verdict){VERDICT_BAD_INSTRUCTION, "unsafe",
					 "the instruction works on the preemption count, which a "
					 "probe raises while it runs it: the kernel takes a probe "
					 "there, and miscounts; probe a nearby line instead"};
}

static bool starts_other_statement(struct body *body, uint64_t address)
{
	const row_vec *rows = body_rows(body);

	for (size_t i = body_row_from(body, (struct moment){address, 0});
	     i < rows->count && rows->items[i].at.address == address; i++) {
		if (rows->items[i].is_statement)
			return true;
	}
	return false;
}

static bool is_in_padding(struct body *body, uint64_t address)
{
	return address >= body->symbol->address && address < body_padding_end(body);
}

/* The neighbour that runs exactly when this instruction does, in the same statement; or 0. */
static uint64_t next_choice(struct body *body, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t index = flow_find(flow, address);

	if (index == NO_INDEX)
		return 0;
	const struct flow_node *node = &flow->nodes.items[index];

	if (!node->is_decoded || node->is_jump_label || node->is_delay_slot ||
	    !node->falls_through || node[1].predecessors.count != 1)
		return 0;
	if (!is_in_padding(body, address) &&
	    (node->instruction.flow != FLOW_NEXT || starts_other_statement(body, node[1].address)))
		return 0;
	return node[1].address;
}

/* A jump changes no variable, so a probe on it sees what its delay slot would. */
static uint64_t jump_before_slot(struct body *body, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t index = flow_find(flow, address);

	if (index == NO_INDEX)
		return 0;
	const struct flow_node *node = &flow->nodes.items[index];

	return node->is_delay_slot && node->predecessors.count == 1 ? node[-1].address : 0;
}

static bool is_taken(const struct site *site)
{
	return site->verdict.kind == VERDICT_ACCEPTED || site->verdict.kind == VERDICT_BOOT_ONLY;
}

static struct move move_to_stand_in(struct body *body, const struct spot *spot)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t own = flow_find(flow, spot->at.address);
	uint32_t other = flow_find(flow, spot->stand_in);
	bool is_in_block = flow_block_of(flow, own) == flow_block_of(flow, other);
	struct move move = {.is_moved = own != other, .is_ahead = is_in_block && other > own};

	if (!is_in_block) {
		effects_add(&move.effects, flow, other);
		other = flow_block_of(flow, own)->first;
	}
	for (uint32_t node = MIN(own, other); node < MAX(own, other); node++)
		effects_add(&move.effects, flow, node);
	return move;
}

/* The instruction before, if that is the only way here; or 0. */
static uint64_t previous_choice(struct body *body, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t index = flow_find(flow, address);

	if (index == NO_INDEX || index == flow_block_of(flow, index)->first)
		return 0;
	const struct flow_node *before = flow_node(flow, index - 1);

	return before->is_decoded && before->instruction.flow == FLOW_NEXT &&
			       !before->instruction.is_predicated &&
			       !flow_node(flow, index)->instruction.is_predicated
		       ? before->address
		       : 0;
}

/* Looks for a neighbour of a refused instruction. A stand-in must stay on its own way in. */
static bool move_off(struct body *body, bool goes_back, struct site *site, struct move *move,
		     struct arena *arena)
{
	const struct flow_graph *flow = body_flow(body);
	uint64_t jump = jump_before_slot(body, site->address);

	for (size_t i = 0; i < MAX_MOVE && site->verdict.kind == VERDICT_BAD_INSTRUCTION; i++) {
		uint64_t from = site->address;

		site->address =
			jump ? jump : (goes_back ? previous_choice : next_choice)(body, from);
		if (!site->address || (jump && i))
			return false;
		if (!jump && (goes_back || !is_in_padding(body, from))) {
			move->is_moved = true;
			move->is_ahead = !goes_back;
			effects_add(&move->effects, flow,
				    flow_find(flow, MIN(from, site->address)));
		}
		place_in_body(body, PROBE_INSTRUCTION, site, arena);
	}
	return is_taken(site);
}

struct move spot_place(struct body *body, const struct spot *spot, struct site *site,
		       struct arena *arena)
{
	const struct arch *arch = body->image->arch;
	uint64_t start = body->symbol->address;
	uint64_t local_entry =
		start + (arch->local_entry ? arch->local_entry(body->symbol->other) : 0);
	bool is_return = spot->kind == SPOT_RETURN;
	struct move move = spot->stand_in ? move_to_stand_in(body, spot) : (struct move){0};

	site->address = spot->stand_in ? spot->stand_in : spot->at.address;
	site->view = spot->at.view == LAST_VIEW ? 0 : spot->at.view;
	/* Calls from nearby skip what comes before the local entry. */
	if (site->address >= start && site->address < local_entry && spot->kind != SPOT_INSTRUCTION)
		site->address = local_entry;
	place_in_body(body, is_return ? PROBE_RETURN : PROBE_INSTRUCTION, site, arena);
	if (site->verdict.kind != VERDICT_BAD_INSTRUCTION || is_return ||
	    spot->kind == SPOT_INSTRUCTION || move.is_ahead)
		return move;

	struct site moved = *site;
	struct move further = move;

	if (!move_off(body, spot->stand_in, &moved, &further, arena))
		return move;
	moved.moved_from = site->place;
	moved.moved_because = site->verdict.reason;
	*site = moved;
	return further;
}

/* What was moved here from behind comes first, and what was moved here from ahead comes last. */
uint64_t spot_rank(const struct spot *spot, uint64_t address, bool is_ahead)
{
	const uint64_t own = UINT64_C(1) << 31;
	uint64_t distance =
		MIN(MAX(address, spot->at.address) - MIN(address, spot->at.address), own - 1);

	return (is_ahead ? own - distance : own + distance) << 32 | spot->at.view;
}

/* A plain one of no length, if it cannot be decoded. */
static struct instruction instruction_at(const struct body *body, uint64_t address)
{
	const struct image *image = body->image;
	const struct symbol *symbol = symbol_at(&image->symbols, address);
	struct code code = image_code(image, symbol ? symbol : body->symbol);
	struct instruction instruction;

	if (address - code.address < code.size &&
	    image->arch->decode(&code, (size_t)(address - code.address), &instruction))
		return instruction;
	return (struct instruction){0};
}

uint64_t set_in_delay_slot(const struct body *body, uint64_t address)
{
	if (!body->image->arch->has_delay_slots)
		return 0;
	struct instruction jump = instruction_at(body, address);

	return jump.has_delay_slot ? instruction_at(body, address + jump.length).writes : 0;
}

bool is_predicated(struct body *body, const struct site *site, struct site *twin,
		   struct arena *arena)
{
	*twin = (struct site){0};
	if (!body->image->arch->has_predication ||
	    !instruction_at(body, site->address).is_predicated)
		return false;
	const struct flow_graph *flow = body_flow(body);
	uint32_t index = flow_find(flow, site->address);

	if (index == NO_INDEX || !index)
		return true;
	const struct flow_node *node = &flow->nodes.items[index];

	/* After other conditional instructions, the jump ends a branch of an `if`. */
	if (node->instruction.flow != FLOW_JUMP || node[-1].instruction.is_predicated ||
	    !node->falls_through || node[1].predecessors.count != 1 ||
	    node[1].instruction.is_predicated)
		return true;
	struct site untaken = *site;

	untaken.address = node[1].address;
	untaken.moved_from = site->place;
	untaken.moved_because =
		"a probe on a conditional jump fires only when it is taken, so this "
		"one is for when it is not";
	place_in_body(body, PROBE_INSTRUCTION, &untaken, arena);
	if (untaken.verdict.kind == site->verdict.kind)
		*twin = untaken;
	return true;
}
