/* What the files of the riscv port share. */
#pragma once

#include "arch/decoding.h"

enum {
	RA = 1,
	SP = 2,
};

enum opcode {
	LOAD = 0x03,
	LOAD_FLOAT = 0x07,
	FENCE = 0x0f,
	IMMEDIATE = 0x13,
	AUIPC = 0x17,
	IMMEDIATE_32 = 0x1b,
	STORE = 0x23,
	STORE_FLOAT = 0x27,
	ATOMIC = 0x2f,
	ARITHMETIC = 0x33,
	LUI = 0x37,
	ARITHMETIC_32 = 0x3b,
	FLOAT = 0x53,
	VECTOR = 0x57,
	BRANCH = 0x63,
	JALR = 0x67,
	JAL = 0x6f,
	SYSTEM = 0x73,
};

static inline size_t length_at(const struct code *code, size_t offset)
{
	if (offset % 2 || offset >= code->size)
		return 0;
	size_t length = matches(code->bytes[offset], 3, 3) ? 4 : 2;

	return code_holds(code, offset, length) ? length : 0;
}

/* Gives its length, or 0. */
static inline size_t word_at(const struct code *code, size_t offset, uint32_t *word)
{
	size_t length = length_at(code, offset);

	fetch(code, offset, length, false, word);
	return length;
}

/* The long instruction that does the same, if it is a short one; 0 if there is none. */
uint32_t riscv_long_word(const struct code *code, size_t offset);
void riscv_describe(const struct code *code, size_t offset, struct deeds *deeds);
