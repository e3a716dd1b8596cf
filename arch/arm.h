/* The two instruction sets of 32-bit arm, between which arm.c chooses. */
#pragma once

#include <elf.h>

#include "arch/decoding.h"

enum {
	ARM_FP = 11,
	ARM_SP = 13,
	ARM_LR = 14,
	ARM_PC = 15,
	/* The bytes below the stack pointer that the kernel's probe handler leaves alone. */
	ARM_STACK_RESERVE = 64,
};

#define ARM_REFUSED_COPROCESSOR "a coprocessor operation, such as a read of the current task"
#define ARM_REFUSED_DIVISION "a division"
#define ARM_REFUSED_REGISTER "using the stack pointer or the program counter in an unusual way"
#define ARM_REFUSED_STACK_STORE "a store that may land far below the stack pointer"
#define ARM_REFUSED_USER_ACCESS "an access made with the user's rights"

/* Since ARMv6, instructions are little-endian even where data is not. */
static inline bool arm_code_is_big_endian(const struct code *code)
{
	return code->big_endian && !(code->elf_flags & EF_ARM_BE8);
}

/* The register that is named by the four bits from `low` up. */
static inline uint64_t arm_register(uint32_t word, unsigned low)
{
	return REGISTER(field(word, low + 3, low));
}

struct store arm_store(const struct code *code, size_t offset);
bool arm_jump_table(const struct code *code, const struct lead_up *jump, struct jump_table *table);

bool a32_decode(const struct code *code, size_t offset, struct instruction *instruction);
size_t a32_entry_padding(const struct code *code, size_t offset);
int64_t a32_stack_address_taken(const struct code *code, size_t offset);
const char *a32_refusal(const struct code *code, size_t offset);

void a32_describe(const struct code *code, size_t offset, struct deeds *deeds);

bool thumb_decode(const struct code *code, size_t offset, struct instruction *instruction);
size_t thumb_entry_padding(const struct code *code, size_t offset);
const char *thumb_hazard(const struct code *code, size_t offset, uint32_t quirks);
const char *thumb_refusal(const struct code *code, size_t offset);
/* The instruction's length, or 0. Of a wide one, the first halfword is the high one. */
size_t thumb_fetch(const struct code *code, size_t offset, uint32_t *word);
void thumb_describe(const struct code *code, size_t offset, struct deeds *deeds);
/* The condition code that an `it` gives an instruction; -1 outside such a block. */
int thumb_block_condition(const struct code *code, size_t offset);
bool thumb_starts_instruction(const struct code *code, size_t offset);
