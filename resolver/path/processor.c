#include "resolver/path/processor.h"

enum {
	LARGEST_FRAME = 1 << 16,
	LONGEST_INDEXING = 6,	 /* operations */
	STACKED_ARGUMENTS = 512, /* bytes above the entry's stack pointer */
};

static uint32_t add(struct processor *processor, struct term term)
{
	term.step = processor->step;
	return terms_add(processor->terms, term);
}

void processor_start(struct processor *processor, const struct chart *chart, struct terms *terms)
{
	const uint16_t *argument = chart_arch(chart)->argument_registers;

	memset(processor, 0, offsetof(struct processor, slots));
	processor->chart = chart;
	processor->terms = terms;
	processor->word_bits = 8U * chart_arch(chart)->word_size;
	processor->lowest_shared = UINT64_MAX;
	terms_reset(terms);
	for (; argument && *argument < GENERAL_CELLS; argument++) {
		processor->cells[*argument] =
			add(processor,
			    (struct term){.kind = TERM_ARGUMENT, .cell = (uint8_t)*argument});
		if (!chart->waypoints.items[ENTRY_WAYPOINT].is_late)
			processor->cells_at_entry[*argument] = processor->cells[*argument];
	}
}

uint32_t processor_read(struct processor *processor, unsigned cell)
{
	if (cell >= CELL_COUNT)
		return add(processor, (struct term){.kind = TERM_LOST});
	if (processor->cells[cell] == NO_TERM)
		processor->cells[cell] = add(processor, (struct term){.kind = TERM_LOST});
	return processor->cells[cell];
}

uint32_t processor_constant(struct processor *processor, int64_t number)
{
	return add(processor, (struct term){(uint64_t)number, UINT64_MAX, .kind = TERM_CONSTANT,
					    .is_fixed = true});
}

static uint32_t read_operand(struct processor *processor, struct operand operand)
{
	return operand.cell == NO_CELL ? processor_constant(processor, operand.number)
				       : processor_read(processor, operand.cell);
}

enum answer_kind processor_judge(struct processor *processor, struct condition condition)
{
	return condition.is_set
		       ? terms_judge(processor->terms, processor->cells[condition.cell], condition)
		       : ANSWER_YES;
}

/* 0 unless that is known to be an address in the frame. */
static uint64_t frame_address(const struct processor *processor, uint32_t base, int64_t offset)
{
	const struct term *term = term_at(processor->terms, base);
	uint64_t address = (term->bits + (uint64_t)offset) & width_mask(processor->word_bits);

	return term_is_known(term, processor->word_bits) && processor->stack_at_entry &&
			       address - (processor->stack_at_entry - LARGEST_FRAME) <
				       LARGEST_FRAME + STACKED_ARGUMENTS
		       ? address
		       : 0;
}

static uint64_t address_in_frame(const struct processor *processor, struct operand address)
{
	return address.cell < CELL_COUNT
		       ? frame_address(processor, processor->cells[address.cell], address.number)
		       : 0;
}

/* Compilers add an index to some address in the frame first, and the array's distance later. */
static void note_escape_at(struct processor *processor, uint32_t number, int64_t offset)
{
	uint64_t address = frame_address(processor, number, 0);

	for (size_t i = 0; i < LONGEST_INDEXING && !frame_address(processor, number, 0); i++) {
		const struct term *term = term_at(processor->terms, number);
		const struct term *right = term_at(processor->terms, term->right);

		if (term->kind != TERM_DEED)
			break;
		if (term->deed == DEED_ADD && right->kind == TERM_CONSTANT)
			offset += MIN((int64_t)right->bits, 0);
		if (term->deed == DEED_SUBTRACT && right->kind == TERM_CONSTANT)
			offset -= MAX((int64_t)right->bits, 0);
		number = term->left;
		address = address ?: frame_address(processor, number, 0) ?: frame_address(processor, term->right, 0);
	}
	if (address)
		processor->lowest_shared =
			MIN(processor->lowest_shared, address + (uint64_t)offset);
}

/* The term goes where we cannot follow it. */
static void note_escape(struct processor *processor, uint32_t term)
{
	note_escape_at(processor, term, 0);
}

static void set_slot(struct processor *processor, struct slot new)
{
	for (size_t i = processor->slot_count; i--;) {
		struct slot *slot = &processor->slots[i];

		if (slot->address < new.address + new.size &&new.address <
		    slot->address + slot->size)
			*slot = processor->slots[--processor->slot_count];
	}
	if (processor->slot_count < MAX_SLOTS && new.term != NO_TERM)
		processor->slots[processor->slot_count++] = new;
}

/* The last term that this call has put there, or NO_TERM. */
static uint32_t slot_term(const struct processor *processor, uint64_t address, unsigned size)
{
	bool is_big_endian = processor->chart->body.image->big_endian;

	for (size_t i = address ? processor->slot_count : 0; i--;) {
		const struct slot *slot = &processor->slots[i];

		if (slot->size >= size &&
		    address == slot->address + (is_big_endian ? slot->size - size : 0))
			return slot->term;
	}
	return NO_TERM;
}

static uint32_t new_load(struct processor *processor, uint64_t address, unsigned size)
{
	/* Callees may have their own ways to what is in the caller's frame. */
	uint32_t last =
		address < processor->stack_at_entry ? slot_term(processor, address, size) : NO_TERM;

	return add(processor, (struct term){.left = last,
					    .kind = TERM_DEED,
					    .deed = DEED_LOAD,
					    .width = (uint8_t)(8 * size),
					    .extension = EXTEND_UNKNOWN});
}

uint32_t processor_read_slot(struct processor *processor, unsigned cell, int64_t offset,
			     unsigned size)
{
	uint64_t address = address_in_frame(processor, at_offset(cell, offset));

	if (!address || address + size > processor->lowest_shared)
		return NO_TERM;
	uint32_t term = slot_term(processor, address, size);

	if (term != NO_TERM)
		return term;
	term = new_load(processor, 0, size);
	set_slot(processor, (struct slot){address, term, (uint8_t)size});
	return term;
}

static uint32_t narrowed(struct processor *processor, uint32_t term, const struct deed *deed)
{
	if (deed->bits >= processor->word_bits)
		return term;
	return add(processor, (struct term){.left = term,
					    .kind = TERM_DEED,
					    .deed = DEED_COPY,
					    .width = deed->bits,
					    .extension = (uint8_t)deed->extension,
					    .is_fixed = term_at(processor->terms, term)->is_fixed});
}

static uint32_t result_of(struct processor *processor, const struct deed *deed)
{
	struct term term = {.kind = TERM_DEED,
			    .deed = (uint8_t)deed->kind,
			    .width = deed->bits,
			    .extension = (uint8_t)deed->extension};

	if (deed->kind == DEED_COPY)
		return narrowed(processor, read_operand(processor, deed->left), deed);
	if (deed->kind == DEED_LOAD) {
		unsigned size = deed->bits / 8;

		return narrowed(
			processor,
			processor_read_slot(processor, deed->left.cell, deed->left.number, size)
				?: new_load(processor, address_in_frame(processor, deed->left),
					    size),
			deed);
	}
	if (deed->kind == DEED_TEST) {
		term.facts = processor_read(processor, deed->tested.cell);
		term.condition = deed->tested;
		term.is_fixed = term_at(processor->terms, term.facts)->is_fixed;
		return add(processor, term);
	}
	if (deed->kind != DEED_OTHER || deed->left.cell != NO_CELL)
		term.left = read_operand(processor, deed->left);
	if (deed->kind != DEED_OTHER || deed->right.cell != NO_CELL)
		term.right = read_operand(processor, deed->right);
	term.is_fixed = deed->kind != DEED_OTHER &&
			term_at(processor->terms, term.left)->is_fixed &&
			term_at(processor->terms, term.right)->is_fixed;
	uint32_t result = add(processor, term);

	if (deed->kind != DEED_COMPARE && deed->kind != DEED_COMPARE_UNSIGNED &&
	    !term_is_known(term_at(processor->terms, result), processor->word_bits)) {
		note_escape(processor, term.left);
		note_escape(processor, term.right);
	}
	return result;
}

static uint32_t choice(struct processor *processor, struct condition when, uint32_t old,
		       uint32_t new)
{
	uint32_t facts = processor_read(processor, when.cell);
	bool is_fixed = term_at(processor->terms, facts)->is_fixed &&
			term_at(processor->terms,
				processor_judge(processor, when) == ANSWER_YES ? new : old)
				->is_fixed;

	if (!processor_judge(processor, when)) {
		note_escape(processor, old);
		note_escape(processor, new);
	}
	return add(processor, (struct term){.left = old,
					    .right = new,
					    .facts = facts,
					    .condition = when,
					    .kind = TERM_CHOICE,
					    .is_fixed = is_fixed});
}

static void store(struct processor *processor, const struct deed *deed)
{
	enum answer_kind happens = processor_judge(processor, deed->when);
	uint64_t address = address_in_frame(processor, deed->left);

	if (happens == ANSWER_NO)
		return;
	uint32_t term = address || deed->right.cell != NO_CELL
				? read_operand(processor, deed->right)
				: NO_TERM;

	/* A saved stack pointer is the chain of frames, which nothing is written through. */
	if (deed->right.cell != chart_arch(processor->chart)->stack_pointer || !address)
		note_escape(processor, term);
	if (address)
		set_slot(processor,
			 (struct slot){address, happens ? term : NO_TERM, deed->bits / 8});
	else if (deed->left.cell < CELL_COUNT)
		note_escape_at(processor, processor->cells[deed->left.cell], deed->left.number);
}

static void open_zeros_to_fault(struct processor *processor)
{
	for (unsigned cell = 0; cell < GENERAL_CELLS; cell++) {
		const struct term *term = term_at(processor->terms, processor->cells[cell]);

		if (term->known && term_may_be(term, 0, processor->word_bits) &&
		    term_is_known(term, 32))
			processor->cells[cell] = add(processor, (struct term){.kind = TERM_FAULT});
	}
}

void processor_run(struct processor *processor, const struct chart_node *node)
{
	deed_each(deed, node)
	{
		if (deed->kind == DEED_STORE) {
			store(processor, deed);
			continue;
		}
		uint32_t result = result_of(processor, deed);

		if (deed->when.is_set)
			result = choice(processor, deed->when,
					processor_read(processor, deed->result), result);
		processor->cells[deed->result] = result;
	}
	if (node->may_fault)
		open_zeros_to_fault(processor);
}

/* A callee may put an error there, as through `int *err`. */
static void lend(struct processor *processor, uint32_t argument)
{
	uint64_t address = frame_address(processor, argument, 0);
	const uint8_t size = sizeof(int32_t);

	note_escape(processor, argument);
	if (address)
		set_slot(
			processor,
			(struct slot){address,
				      add(processor,
					  (struct term){.left = slot_term(processor, address, size),
							.kind = TERM_LENT}),
				      size});
}

uint32_t processor_call(struct processor *processor, struct condition when, uint32_t result)
{
	const struct chart *chart = processor->chart;
	const struct arch *arch = chart_arch(chart);
	enum answer_kind happens = processor_judge(processor, when);
	uint16_t result_cell = arch->result_registers[0];

	if (happens == ANSWER_NO)
		return NO_TERM;
	for (const uint16_t *cell = arch->argument_registers; cell && *cell < GENERAL_CELLS; cell++)
		lend(processor, processor->cells[*cell]);
	if (result == NO_TERM)
		result = add(processor, (struct term){.kind = TERM_RESULT});
	uint32_t outcome =
		happens ? result
			: choice(processor, when, processor_read(processor, result_cell), result);

	for (unsigned cell = 0; cell < CELL_COUNT; cell++) {
		if (!call_keeps_cell(chart, cell))
			processor->cells[cell] = NO_TERM;
	}
	processor->cells[result_cell] = outcome;
	return result;
}

void processor_learn(struct processor *processor, struct gauge gauge, uint64_t reading)
{
	const struct arch *arch = chart_arch(processor->chart);
	uint64_t word = width_mask(processor->word_bits);

	if (gauge.is_slot) {
		terms_learn(
			processor->terms,
			processor_read_slot(processor, gauge.cell, gauge.offset, arch->word_size),
			reading, word);
	} else if (gauge.cell < GENERAL_CELLS) {
		terms_learn(processor->terms, processor_read(processor, gauge.cell), reading, word);
	} else {
		for (unsigned i = 0; i < arch->replay.flag_cells; i++)
			terms_learn(processor->terms, processor_read(processor, CELL_FLAGS + i),
				    arch->replay.facts(reading, i), arch->replay.known_facts);
	}
}

static void blur_store(struct processor *processor, const struct deed *deed)
{
	uint64_t address = address_in_frame(processor, deed->left);
	unsigned stack_pointer = chart_arch(processor->chart)->stack_pointer;

	/* Another register may point elsewhere by the time that the store runs. */
	if (address && deed->left.cell == stack_pointer)
		set_slot(processor, (struct slot){address, NO_TERM, deed->bits / 8});
	else if (address)
		processor->slot_count = 0;
	if (deed->right.cell < CELL_COUNT && deed->right.cell != stack_pointer)
		note_escape(processor, processor->cells[deed->right.cell]);
}

/* What is made of an address in the frame is not followed. */
static void blur_operands(struct processor *processor, const struct deed *deed)
{
	int64_t step = deed->right.cell == NO_CELL ? deed->right.number : 0;

	if (deed->left.cell < CELL_COUNT)
		note_escape_at(processor, processor->cells[deed->left.cell],
			       deed->kind == DEED_ADD	     ? step
			       : deed->kind == DEED_SUBTRACT ? -step
							     : 0);
	if (deed->right.cell < CELL_COUNT)
		note_escape(processor, processor->cells[deed->right.cell]);
}

void processor_blur(struct processor *processor, const struct chart_node *node)
{
	deed_each(deed, node)
	{
		if (deed->kind == DEED_STORE)
			blur_store(processor, deed);
		else if (deed->kind != DEED_LOAD)
			blur_operands(processor, deed);
		if (deed->result != NO_CELL)
			processor->cells[deed->result] = NO_TERM;
	}
	if (node->transfer != TRANSFER_NONE && node->transfer != TRANSFER_RETURN) {
		processor_call(processor, (struct condition){0}, NO_TERM);
		processor->cells[chart_arch(processor->chart)->result_registers[0]] = NO_TERM;
	}
}

void processor_forget_all(struct processor *processor)
{
	memset(processor->cells, 0, sizeof(processor->cells));
	processor->slot_count = 0;
	processor->lowest_shared = 0;
}
