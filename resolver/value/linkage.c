/*
 * Compiled code reads nothing that was not given to it. So a routine takes arguments in registers
 * if it, or what it calls, reads one of them before that is written. It takes all on the stack if
 * it reads a slot that it would otherwise not have.
 */
#include "resolver/value/linkage.h"

#include "resolver/debuginfo/addresses.h"

enum {
	MAX_CALL_DEPTH = 3,
	MAX_CALLEES = 16,
	EARLY_INSTRUCTIONS = 16,
};

/* What is known before an instruction, on the first way that was found to it. */
struct state {
	uint32_t node;
	uint64_t untouched; /* a bit for each argument register that is as at the entry */
	uint64_t in_stack; /* and for each register that is `offsets` from the entry's stack pointer
			    */
	int32_t offsets[GENERAL_CELLS];
};

struct inquiry {
	const struct vantage *vantage;
	int64_t own_stack_end;
	size_t callees;
	bool reads_register, reads_beyond;
};

static void inquire(struct inquiry *inquiry, struct body *body, struct state start, size_t depth);

static uint64_t cell_bit(uint8_t cell)
{
	return cell < GENERAL_CELLS ? UINT64_C(1) << cell : 0;
}

static void follow_deed(struct inquiry *inquiry, const struct deed *deed, struct state *state)
{
	uint64_t left = cell_bit(deed->left.cell);
	uint64_t result = deed->kind == DEED_STORE ? 0 : cell_bit(deed->result);
	bool is_in_stack = state->in_stack & left;
	int64_t offset = is_in_stack ? state->offsets[deed->left.cell] : 0;
	bool adds = deed->right.cell == NO_CELL &&
		    (deed->kind == DEED_ADD || deed->kind == DEED_SUBTRACT);
	/* A push of any register will do to make room. */
	bool is_push = deed->kind == DEED_STORE && is_in_stack && deed->left.number < 0 &&
		       deed->left.cell == inquiry->vantage->image->arch->stack_pointer;

	if (!is_push && state->untouched & (left | cell_bit(deed->right.cell)))
		inquiry->reads_register = true;
	if (deed->kind == DEED_LOAD && is_in_stack &&
	    offset + deed->left.number >= inquiry->own_stack_end)
		inquiry->reads_beyond = true;
	state->untouched &= ~result;
	state->in_stack &= ~result;
	if (!result || !is_in_stack || !(adds || deed->kind == DEED_COPY))
		return;
	if (adds)
		offset += deed->kind == DEED_ADD ? deed->right.number : -deed->right.number;
	state->in_stack |= result;
	state->offsets[deed->result] = (int32_t)offset;
}

static void follow_call(struct inquiry *inquiry, struct body *caller, uint64_t target,
			uint64_t untouched, size_t depth)
{
	if (!untouched || depth == MAX_CALL_DEPTH || inquiry->callees++ >= MAX_CALLEES)
		return;
	struct functions *functions = &caller->debug->functions;
	uint32_t routine = routine_at(functions, target);

	/* Assembly may save every register. */
	if (routine == NO_INDEX || routine_symbol(functions, routine)->address != target ||
	    !indexed_copy_ref(functions, routine).unit)
		return;
	AUTO_BODY struct body callee = body_open(caller->debug, caller->rules, routine);

	inquire(inquiry, &callee, (struct state){.untouched = untouched}, depth + 1);
}

static void follow_node(struct inquiry *inquiry, struct body *body, struct state *state,
			size_t depth)
{
	const struct flow_graph *flow = body_flow(body);
	const struct flow_node *node = flow_node(flow, state->node);
	const struct instruction *instruction = &node->instruction;
	struct code code = flow_code(flow, state->node);
	struct deeds deeds = {.target = NO_CELL};

	body->image->arch->replay.describe(&code, (size_t)(node->address - code.address), &deeds);
	for (size_t i = 0; i < deeds.count; i++)
		follow_deed(inquiry, &deeds.items[i], state);
	if (!deeds.is_whole) {
		state->untouched &= ~instruction->writes;
		state->in_stack &= ~instruction->writes;
	}
	if (instruction->has_target && flow_find(flow, instruction->target) == NO_INDEX)
		follow_call(inquiry, body, instruction->target, state->untouched, depth);
	if (instruction->flow == FLOW_CALL) {
		state->untouched = 0;
		state->in_stack &= body->image->arch->replay.kept_by_calls;
	}
}

static void inquire(struct inquiry *inquiry, struct body *body, struct state start, size_t depth)
{
	const struct flow_graph *flow = body_flow(body);
	AUTO_ARENA struct arena arena = {0};
	bool *seen = arena_alloc(&arena, flow->nodes.count, sizeof(*seen));
	VEC(struct state) pending = {0};

	start.node = flow_find(flow, body_padding_end(body));
	if (start.node != NO_INDEX)
		vec_push(&arena, &pending, start);
	while (pending.count && !inquiry->reads_register) {
		struct state state = pending.items[--pending.count];
		const struct flow_node *node = flow_node(flow, state.node);

		if (seen[state.node] || !node->is_decoded || !(state.untouched | state.in_stack))
			continue;
		seen[state.node] = true;
		follow_node(inquiry, body, &state, depth);
		vec_each(successor, &node->successors) {
			state.node = *successor;
			vec_push(&arena, &pending, state);
		}
	}
}

enum linkage linkage_shown(const struct vantage *vantage, uint64_t stack_slots)
{
	const struct arch *arch = vantage->image->arch;
	const struct convention *convention = arch->convention;
	struct state start = {.in_stack = UINT64_C(1) << arch->stack_pointer};
	struct inquiry inquiry = {
		.vantage = vantage,
		.own_stack_end = convention->stack_start + (int64_t)stack_slots * arch->word_size,
	};

	for (size_t i = 0; i < convention->register_count; i++)
		start.untouched |= cell_bit(convention->registers[i]);
	inquire(&inquiry, vantage->body, start, 0);
	if (inquiry.reads_register)
		return LINKAGE_REGISTERS;
	return inquiry.reads_beyond ? LINKAGE_STACK : LINKAGE_UNKNOWN;
}

/* Other deeds may work on bits that nothing will look at. */
static uint64_t surely_read(const struct deed *deed)
{
	bool is_sure = (deed->kind == DEED_COPY && deed->result < GENERAL_CELLS) ||
		       deed->kind == DEED_LOAD || deed->kind == DEED_STORE ||
		       deed->kind == DEED_COMPARE || deed->kind == DEED_COMPARE_UNSIGNED;

	return is_sure && !deed->when.is_set ? cell_bit(deed->left.cell) : 0;
}

/* This is asked of every function, so it does without a flow graph. */
bool linkage_reads_early(const struct vantage *vantage, uint64_t registers)
{
	const struct arch *arch = vantage->image->arch;
	struct code code = image_code(vantage->image, vantage->body->symbol);
	size_t offset = (size_t)(body_padding_end(vantage->body) - code.address);
	struct instruction instruction = {0};

	for (size_t count = 0; count < EARLY_INSTRUCTIONS && registers; count++) {
		struct deeds deeds = {.target = NO_CELL};

		offset += instruction.length;
		if (!arch->replay.describe || instruction.flow != FLOW_NEXT ||
		    offset >= code.size || !arch->decode(&code, offset, &instruction))
			break;
		arch->replay.describe(&code, offset, &deeds);
		for (size_t i = 0; i < deeds.count; i++) {
			if (registers & surely_read(&deeds.items[i]))
				return true;
			registers &= ~cell_bit(deeds.items[i].result);
		}
		registers &= ~instruction.writes;
	}
	return false;
}
