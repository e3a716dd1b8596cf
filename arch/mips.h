/* What the files of the mips port share. */
#pragma once

#include "arch/decoding.h"

enum {
	SP = 29,
	RA = 31,
};

enum opcode {
	SPECIAL = 0,
	REGIMM = 1,
	J = 2,
	JAL = 3,
	BEQ = 4,
	COP0 = 16,
	COP1 = 17,
	SPECIAL2 = 28,
	SPECIAL3 = 31,
};

/* Release 6 gave many old opcodes to branches that have no delay slot. */
static inline bool is_release_6(const struct code *code)
{
	return field(code->elf_flags, 31, 28) == 9 || field(code->elf_flags, 31, 28) == 10;
}

static inline bool is_micromips(const struct code *code)
{
	return flag(code->elf_flags, 25);
}

static inline bool word_at(const struct code *code, size_t offset, uint32_t *word)
{
	return !is_micromips(code) && fetch_word(code, offset, code->big_endian, word);
}

static inline bool is_register_jump(uint32_t word)
{
	return matches(word, 0xfc00003e, 0x00000008);
}

/* Only the call of the profiler follows `move $at, $ra`, at once or after one more instruction. */
static inline bool is_profiling_call(const struct code *code, size_t offset)
{
	uint32_t word;

	for (size_t back = 4; back <= 8 && back <= offset; back += 4) {
		if (word_at(code, offset - back, &word) && matches(word, 0xfffffff3, 0x03e00821))
			return true;
	}
	return false;
}

/* Its delay slot runs only if it is taken. */
static inline bool is_likely_branch(uint32_t word)
{
	return matches(word, 0xf0000000, 0x50000000) ||
	       (word >> 26 == REGIMM && matches(field(word, 20, 16), 0x0e, 0x02));
}

void mips_describe(const struct code *code, size_t offset, struct deeds *deeds);
