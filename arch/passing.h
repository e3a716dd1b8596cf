/* Follows a `struct convention` through a prototype, one argument after the other. */
#pragma once

#include "arch/arch.h"

/* All that a convention asks of a type. */
struct argument_shape {
	uint64_t size;
	uint64_t alignment;
	bool is_record;
};

/* An argument fills `register_count` registers from `first_register` on, and then stack slots. */
struct passed {
	uint64_t slot_count;
	uint32_t first_register; /* an index in the convention's */
	uint32_t register_count;
	uint64_t first_stack_slot;
	bool is_by_reference;
};

struct passing {
	const struct arch *arch;
	uint32_t next_register;
	uint64_t next_stack_slot;
};

/* Where one word of an argument is at the entry. */
struct word_place {
	uint16_t dwarf_register;
	bool is_in_memory; /* at `offset` from that register */
	int64_t offset;
};

/* The architecture must have a convention. `result` has a size of 0 if there is none. */
struct passing passing_start(const struct arch *arch, struct argument_shape result,
			     bool uses_registers);
/* False if the convention does not tell, and then it does not for later arguments either. */
bool passing_next(struct passing *passing, struct argument_shape shape, struct passed *passed);
/* Words are counted in the order that they have in memory. */
struct word_place passed_word(const struct arch *arch, const struct passed *passed, uint64_t word);
