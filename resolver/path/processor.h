/*
 * The registers and the stack frame of one call, as terms, while its path is run again on the host.
 * Other memory is not followed: each load from it gives a term of which nothing is known.
 */
#pragma once

#include "resolver/path/chart.h"
#include "resolver/path/terms.h"

enum {
	MAX_SLOTS = 96 /* more are forgotten */
};

struct slot {
	uint64_t address;
	uint32_t term;
	uint8_t size;
};

struct processor {
	const struct chart *chart;
	struct terms *terms;
	unsigned word_bits;
	uint32_t step; /* that is being run */
	uint32_t cells[CELL_COUNT];
	uint32_t cells_at_entry[GENERAL_CELLS];
	uint64_t stack_at_entry;
	/* From here up, others may have the address of a slot, and change it at any time. */
	uint64_t lowest_shared;
	size_t slot_count;
	struct slot slots[MAX_SLOTS];
};

void processor_start(struct processor *processor, const struct chart *chart, struct terms *terms);
/* Never NO_TERM. */
uint32_t processor_read(struct processor *processor, unsigned cell);
/* NO_TERM unless that is a place in the frame which only this call can change. */
uint32_t processor_read_slot(struct processor *processor, unsigned cell, int64_t offset,
			     unsigned size);
uint32_t processor_constant(struct processor *processor, int64_t number);
enum answer_kind processor_judge(struct processor *processor, struct condition condition);

void processor_learn(struct processor *processor, struct gauge gauge, uint64_t reading);
void processor_run(struct processor *processor, const struct chart_node *node);
/* `result` is NO_TERM for a new one. With a condition, the call may not have been made. */
uint32_t processor_call(struct processor *processor, struct condition when, uint32_t result);
/* For a node that may have run any number of times. */
void processor_blur(struct processor *processor, const struct chart_node *node);
void processor_forget_all(struct processor *processor);
