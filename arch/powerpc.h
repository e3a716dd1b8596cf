/* What the files of the powerpc port share. */
#pragma once

#include "arch/decoding.h"

enum {
	SP = 1,
	LINK = 65,
	/* Primary opcodes. */
	PREFIX = 1,
	FIRST_LOAD = 32,
};

#define NOP 0x60000000u

static inline bool word_at(const struct code *code, size_t offset, uint32_t *word)
{
	return fetch_word(code, offset, code->big_endian, word);
}

uint64_t powerpc_writes(uint32_t word);
void powerpc_describe(const struct code *code, size_t offset, struct deeds *deeds);
uint8_t powerpc_facts(uint64_t flags, unsigned number);
