#include "resolver/path/chart.h"

#include "resolver/base/str.h"
#include "resolver/flow/effects.h"
#include "resolver/image/relocation.h"

enum {
	/* A larger constant may be an address, which the kernel moves or patches at boot. */
	LARGEST_TRUSTED = 1 << 16,
};

typedef VEC(struct deed) deed_vec;

static uint64_t describe(const struct image *image, const struct code *code, uint64_t address,
			 struct deeds *deeds, struct instruction *instruction)
{
	size_t offset = (size_t)(address - code->address);

	*deeds = (struct deeds){.target = NO_CELL};
	if (!image->arch->decode || !image->arch->decode(code, offset, instruction)) {
		*instruction = (struct instruction){0};
		deeds_forget(deeds, CELL_FLAGS);
		return ALL_REGISTERS;
	}
	if (image->arch->replay.describe)
		image->arch->replay.describe(code, offset, deeds);
	/* What a callee or the handler of a WARN changes is no deed of the instruction. */
	if (deeds->is_whole || instruction->flow == FLOW_CALL || instruction->flow == FLOW_TRAP)
		return 0;
	return instruction->writes;
}

static void distrust_constant(struct operand *operand, const struct deed *deed, bool is_relocated)
{
	bool is_mask = deed->kind >= DEED_AND && deed->kind <= DEED_XOR;

	if (operand->cell != NO_CELL)
		return;
	operand->number = sign_extend((uint64_t)operand->number, deed->bits);
	if (is_relocated ||
	    (!is_mask && (operand->number > LARGEST_TRUSTED || operand->number < -LARGEST_TRUSTED)))
		operand->cell = CELL_UNKNOWN;
}

static void add_forgetting(struct chart *chart, deed_vec *deeds, uint64_t cells)
{
	for (uint8_t cell = 0; cell < CELL_SCRATCH && cells >> cell; cell++) {
		if (cells >> cell & 1)
			vec_push(&chart->body.arena, deeds,
				 {DEED_OTHER, cell, 64, .left = constant(0), .right = constant(0)});
	}
}

/* An instruction of which nothing is known still leaves the stack as it found it. */
static uint64_t cells_of(const struct chart *chart, uint64_t writes)
{
	if (writes == ALL_REGISTERS)
		writes &= ~(UINT64_C(1) << chart_arch(chart)->stack_pointer);
	return low_bits(writes, GENERAL_CELLS);
}

static void add_plain_store(struct chart *chart, deed_vec *deeds, struct store store)
{
	bool is_placed = store.kind == STORE_AT_OFFSET && store.base < GENERAL_CELLS;

	for (uint16_t done = 0; is_placed && done < MIN(store.size, 64); done += 8)
		vec_push(&chart->body.arena, deeds,
			 {DEED_STORE, NO_CELL, (uint8_t)(8 * MIN(store.size - done, 8)),
			  .left = at_offset(store.base, store.offset + done),
			  .right = in_cell(CELL_UNKNOWN)});
}

static void set_deeds(struct chart_node *node, const deed_vec *deeds)
{
	node->deeds = deeds->items;
	node->deed_count = (uint8_t)deeds->count;
}

static void read_deeds(struct chart *chart, uint32_t index)
{
	const struct image *image = chart->body.image;
	struct code code = flow_code(chart->flow, index);
	struct chart_node *node = &chart->nodes[index];
	struct instruction instruction;
	struct deeds described;
	uint64_t writes =
		describe(image, &code, chart_address(chart, index), &described, &instruction);
	bool is_relocated =
		instruction.flow == FLOW_NEXT &&
		image_relocates_code(image, chart_address(chart, index), instruction.length);
	deed_vec deeds = {arena_copy(&chart->body.arena, described.items, described.count,
				     sizeof(struct deed)),
			  described.count, described.count};

	vec_each(deed, &deeds) {
		distrust_constant(&deed->left, deed, is_relocated);
		distrust_constant(&deed->right, deed, is_relocated);
		if (is_relocated && deed->kind != DEED_COPY && deed->left.number)
			deed->left.cell = CELL_UNKNOWN;
	}
	if (!described.is_whole)
		add_plain_store(chart, &deeds, flow_store(chart->flow, index));
	add_forgetting(chart, &deeds, cells_of(chart, writes));
	set_deeds(node, &deeds);
	node->moves_if = described.moves_if;
	node->target = described.target;
}

static uint64_t cells_written_by_stub(const struct chart *chart, uint32_t node, uint64_t address,
				      size_t length)
{
	struct bytes bytes = elf_bytes_at(chart->body.image->code, address);
	struct code code = flow_code(chart->flow, node);
	struct instruction instruction = {.length = 1};
	struct deeds deeds;
	uint64_t cells = 0;

	code.bytes = bytes.data;
	code.size = MIN(bytes.size, length);
	code.address = address;
	for (size_t at = 0; at < code.size && instruction.length; at += instruction.length) {
		cells |= cells_of(chart, describe(chart->body.image, &code, address + at, &deeds,
						  &instruction));
		for (size_t i = 0; i < deeds.count; i++) {
			if (deeds.items[i].result < CELL_SCRATCH)
				cells |= UINT64_C(1) << deeds.items[i].result;
		}
		if (instruction.flow == FLOW_CALL)
			cells |= (uint32_t)~chart_arch(chart)->replay.kept_by_calls;
	}
	return cells;
}

/* Either version of patched code may run, so what either writes is unknown. */
static void blur_patch(struct chart *chart, uint32_t first, const struct hidden_edge *patch)
{
	uint64_t cells = cells_written_by_stub(chart, first, patch->from, patch->replaced_length) |
			 cells_written_by_stub(chart, first, patch->to, patch->length);

	/* Alternatives that call, or push the flags and pop them, are balanced. */
	cells &= ~(UINT64_C(1) << chart_arch(chart)->stack_pointer);
	for (uint32_t i = first; i < chart->flow->nodes.count &&
				 chart_address(chart, i) < patch->from + patch->replaced_length;
	     i++) {
		deed_vec deeds = {0};

		add_forgetting(chart, &deeds, cells);
		set_deeds(&chart->nodes[i], &deeds);
		chart->nodes[i].moves_if.facts = 0;
	}
}

static void read_hidden_edges(struct chart *chart)
{
	const struct flow_graph *flow = chart->flow;
	hidden_edge_vec hidden = {0};

	vec_each(range, &body_routine(&chart->body)->ranges)
		rules_hidden_edges(chart->body.rules, range->start, range->end, &hidden,
				   &chart->body.arena);
	vec_each(edge, &hidden) {
		uint32_t node = flow_find(flow, edge->from);

		if (node != NO_INDEX && edge->kind == HIDDEN_FAULT)
			chart->nodes[node].may_fault = true;
		if (node != NO_INDEX && edge->kind == HIDDEN_PATCH)
			blur_patch(chart, node, edge);
	}
}

/* NULL if no routine begins there. Calls on powerpc skip the first instructions. */
static const char *name_at(const struct image *image, uint64_t address)
{
	const char *import = image_import_at(image, address);
	const struct symbol *symbol = import ? NULL : symbol_at(&image->symbols, address);

	if (!symbol)
		return import;
	uint64_t entry = image->arch->local_entry ? image->arch->local_entry(symbol->other) : 0;

	return address == symbol->address || address == symbol->address + entry ? symbol->name
										: NULL;
}

static const struct thunk *thunk_named(const struct arch *arch, const char *name)
{
	/* Code that runs before the kernel is relocated has its own name for what it calls. */
	if (name && str_starts_with(name, "__pi_"))
		name += strlen("__pi_");
	return name ? arch_thunk_named(arch, name) : NULL;
}

/* "rax" is the kernel's "ax". The first thunk also has the name of the whole array. */
static uint8_t thunk_register(const struct arch *arch, const char *name)
{
	const char *last = strrchr(name, '_') + 1;
	const struct register_name *found =
		arch_register_named(arch, last) ?: arch_register_named(arch, last + (*last != 0));

	return found ? (uint8_t)found->dwarf : 0;
}

static void pop_link(struct chart *chart, struct chart_node *node)
{
	const struct arch *arch = chart_arch(chart);
	uint8_t stack_pointer = (uint8_t)arch->stack_pointer;
	deed_vec deeds = {0};

	vec_push(&chart->body.arena, &deeds,
		 {DEED_ADD, stack_pointer, (uint8_t)(8 * arch->word_size),
		  .left = in_cell(stack_pointer), .right = constant(arch->word_size)});
	add_forgetting(chart, &deeds, UINT64_C(1) << arch->link_register);
	set_deeds(node, &deeds);
}

static void pass_thunk(struct chart *chart, uint32_t index, const struct thunk *thunk)
{
	struct chart_node *node = &chart->nodes[index];
	bool is_jump = node->transfer == TRANSFER_TAIL_CALL;

	if (thunk->kind == THUNK_INDIRECT)
		chart->nodes[chart_mover(chart, index)].target =
			thunk_register(chart_arch(chart), node->callee);
	else
		node->transfer = is_jump ? TRANSFER_RETURN : TRANSFER_NONE;
	if (thunk->kind == THUNK_POPS_LINK)
		pop_link(chart, node);
	node->callee = NULL;
	node->callee_address = 0;
}

static void read_transfer(struct chart *chart, uint32_t index)
{
	const struct flow_node *at = flow_node(chart->flow, index);
	const struct instruction *mover =
		&flow_node(chart->flow, chart_mover(chart, index))->instruction;
	struct chart_node *node = &chart->nodes[index];
	bool has_jump_edge = at->successors.count > at->falls_through;

	if (at->instruction.has_delay_slot && !at->is_delay_slot)
		return;
	if (mover->flow == FLOW_RETURN)
		node->transfer = TRANSFER_RETURN;
	else if (mover->flow == FLOW_CALL)
		node->transfer = TRANSFER_CALL;
	else if (mover->flow == FLOW_JUMP && !has_jump_edge &&
		 !(mover->has_target && flow_find(chart->flow, mover->target) != NO_INDEX))
		node->transfer = TRANSFER_TAIL_CALL;
	if (node->transfer == TRANSFER_NONE || !mover->has_target)
		return;
	node->callee = name_at(chart->body.image, mover->target) ?: "?";
	node->callee_address = mover->target;

	const struct thunk *thunk = thunk_named(chart_arch(chart), node->callee);

	if (thunk)
		pass_thunk(chart, index, thunk);
}

static void add_way(struct chart *chart, uint32_t from, uint32_t to)
{
	vec_push(&chart->body.arena, &chart->blocks[from].ways, to);
	vec_push(&chart->body.arena, &chart->blocks[to].ways_in, from);
}

/* The table of a switch that cannot be read may lead wherever something else is known to. */
static void add_unknown_cases(struct chart *chart, uint32_t from)
{
	bool has_cases = false;

	vec_each(node, &chart->flow->nodes)
		has_cases |= node->starts_unseen;
	for (uint32_t block = 0; has_cases && block < chart->exit; block++) {
		uint32_t first = chart_span(chart, block)->first;
		const struct flow_node *node = flow_node(chart->flow, first);

		if (node->is_reached && first != chart->flow->entry &&
		    (node->starts_unseen || node->predecessors.count > 1 ||
		     !node[-1].falls_through))
			add_way(chart, from, block);
	}
}

static void read_ways(struct chart *chart, uint32_t index)
{
	struct chart_block *block = &chart->blocks[index];
	uint32_t last = chart_span(chart, index)->last;
	const struct flow_node *node = flow_node(chart->flow, last);
	const struct flow_node *mover = flow_node(chart->flow, chart_mover(chart, last));
	enum transfer transfer = chart->nodes[last].transfer;

	vec_each(next, &node->successors)
		add_way(chart, index, flow_node(chart->flow, *next)->block);
	if (transfer >= TRANSFER_RETURN)
		add_way(chart, index, chart->exit);
	if (transfer == TRANSFER_TAIL_CALL && !mover->instruction.has_target)
		add_unknown_cases(chart, index);
	if (block->ways.count == 2 && node->falls_through && mover->instruction.is_conditional &&
	    chart->nodes[chart_mover(chart, last)].moves_if.is_set)
		block->untaken = index + 1;
}

static void find_dead_ends(struct chart *chart)
{
	AUTO_FREE size_t *live_ways = xcalloc(chart->exit + 1, sizeof(*live_ways));
	u32_vec pending = {0};

	for (uint32_t i = 0; i < chart->exit; i++) {
		live_ways[i] = chart->blocks[i].ways.count;
		if (!live_ways[i])
			vec_push(NULL, &pending, i);
	}
	while (pending.count) {
		struct chart_block *block = &chart->blocks[pending.items[--pending.count]];

		block->is_dead_end = true;
		vec_each(from, &block->ways_in) {
			if (!--live_ways[*from])
				vec_push(NULL, &pending, *from);
		}
	}
	free(pending.items);
}

struct chart *chart_create(struct debuginfo *debug, const struct rules *rules,
			   const struct dialect *dialect, uint32_t routine)
{
	struct chart *chart = xcalloc(1, sizeof(*chart));

	chart->body = body_open(debug, rules, routine);
	chart->dialect = dialect;
	const struct flow_graph *flow = chart->flow = body_flow(&chart->body);

	chart->exit = (uint32_t)flow->blocks.count;
	chart->nodes = arena_alloc(&chart->body.arena, flow->nodes.count, sizeof(*chart->nodes));
	chart->blocks = arena_alloc(&chart->body.arena, chart->exit + 1, sizeof(*chart->blocks));
	for (uint32_t i = 0; i < flow->nodes.count; i++) {
		read_deeds(chart, i);
		read_transfer(chart, i);
	}
	read_hidden_edges(chart);
	for (uint32_t i = 0; i <= chart->exit; i++) {
		chart->blocks[i].untaken = chart->blocks[i].waypoint = NO_INDEX;
		if (i < chart->exit && flow_node(flow, chart_span(chart, i)->first)->is_reached)
			read_ways(chart, i);
	}
	find_dead_ends(chart);
	return chart;
}

void chart_destroy(struct chart *chart)
{
	body_close(&chart->body);
	free(chart);
}
