/* Decoding Thumb-2: halfwords, pairs of them, and `it`, which makes up to four conditional. */
#include "arch/arm.h"

enum {
	NOP = 0xbf00,
	MOV_R8_R8 = 0x46c0,
	PUSH_LR = 0xb500,
	/* From an `it` to the last instruction that it can govern, in bytes. */
	IT_REACH = 14,
};

#define WIDE_NOP 0xf3af8000u

static bool half_at(const struct code *code, size_t offset, uint32_t *half)
{
	return offset % 2 == 0 && fetch(code, offset, 2, arm_code_is_big_endian(code), half);
}

static bool opens_wide(uint32_t half)
{
	return half >= 0xe800;
}

size_t thumb_fetch(const struct code *code, size_t offset, uint32_t *word)
{
	uint32_t second;

	if (!half_at(code, offset, word))
		return 0;
	if (!opens_wide(*word))
		return 2;
	if (!half_at(code, offset + 2, &second))
		return 0;
	*word = *word << 16 | second;
	return 4;
}

/* A halfword that cannot open a wide instruction ends one, so what follows it pairs up. */
bool thumb_starts_instruction(const struct code *code, size_t offset)
{
	size_t at = offset;
	uint32_t half;

	while (at >= 2 && half_at(code, at - 2, &half) && opens_wide(half))
		at -= 2;
	return offset % 2 == 0 && (offset - at) % 4 == 0;
}

static int condition_by(const struct code *code, size_t it_offset, uint32_t it, size_t offset)
{
	size_t at = it_offset + 2;
	uint32_t word;

	/* The lowest bit of each instruction's condition moves up out of the mask. */
	for (uint32_t bits = field(it, 4, 0); field(bits, 3, 0); bits <<= 1) {
		if (at == offset)
			return (int)(field(it, 7, 5) << 1 | field(bits, 4, 4));
		at += thumb_fetch(code, at, &word);
	}
	return -1;
}

int thumb_block_condition(const struct code *code, size_t offset)
{
	uint32_t half;

	for (size_t back = 2; back <= offset && back <= IT_REACH; back += 2) {
		if (half_at(code, offset - back, &half) && matches(half, 0xff00, 0xbf00) &&
		    field(half, 3, 0) && thumb_starts_instruction(code, offset - back))
			return condition_by(code, offset - back, half, offset);
	}
	return -1;
}

static uint64_t low_register(uint32_t half, unsigned low)
{
	return REGISTER(field(half, low + 2, low));
}

static uint64_t narrow_other_writes(uint32_t half)
{
	if (matches(half, 0xff00, 0xb000) || matches(half, 0xfe00, 0xb400)) /* add sp, push */
		return REGISTER(ARM_SP);
	if (matches(half, 0xfe00, 0xbc00)) /* pop */
		return REGISTER(ARM_SP) | field(half, 7, 0) | (uint64_t)flag(half, 8) << ARM_PC;
	if (matches(half, 0xf700, 0xb200)) /* extend, reverse */
		return low_register(half, 0);
	return matches(half, 0xff00, 0xbf00) ? 0 : ALL_REGISTERS; /* it, hints */
}

static uint64_t narrow_writes(uint32_t half)
{
	bool is_load = flag(half, 11);

	switch (half) {
	case 0x2800 ... 0x2fff: /* comparisons */
	case 0x4200 ... 0x423f:
	case 0x4280 ... 0x42ff:
	case 0x4500 ... 0x45ff:
	case 0x5000 ... 0x55ff: /* stores with an index */
		return 0;
	case 0x0000 ... 0x1fff:
	case 0x4000 ... 0x41ff:
	case 0x4240 ... 0x427f:
	case 0x4300 ... 0x43ff:
	case 0x5600 ... 0x5fff:
		return low_register(half, 0);
	case 0x2000 ... 0x27ff:
	case 0x3000 ... 0x3fff:
	case 0x4800 ... 0x4fff:
	case 0xa000 ... 0xafff:
		return low_register(half, 8);
	case 0x4400 ... 0x44ff: /* add and mov of any register */
	case 0x4600 ... 0x46ff:
		return low_register(half, 0) << (flag(half, 7) ? 8 : 0);
	case 0x6000 ... 0x8fff:
		return is_load ? low_register(half, 0) : 0;
	case 0x9000 ... 0x9fff:
		return is_load ? low_register(half, 8) : 0;
	case 0xc000 ... 0xcfff: /* stm, ldm */
		return low_register(half, 8) | (is_load ? field(half, 7, 0) : 0);
	default:
		return narrow_other_writes(half);
	}
}

static void decode_narrow(const struct code *code, size_t offset, uint32_t half,
			  struct instruction *instruction)
{
	if (matches(half, 0xff00, 0xde00) || matches(half, 0xff00, 0xbe00)) { /* udf, bkpt */
		set_flow(instruction, FLOW_TRAP, false);
	} else if (half >= 0xd000 && half < 0xde00) {
		set_flow(instruction, FLOW_JUMP, true);
		set_target(instruction, code, offset, 4 + 2 * signed_field(half, 7, 0));
	} else if (half >= 0xe000) {
		set_flow(instruction, FLOW_JUMP, false);
		set_target(instruction, code, offset, 4 + 2 * signed_field(half, 10, 0));
	} else if (matches(half, 0xf500, 0xb100)) { /* cbz */
		set_flow(instruction, FLOW_JUMP, true);
		set_target(instruction, code, offset,
			   4 + (field(half, 9, 9) << 6 | field(half, 7, 3) << 1));
	} else if (matches(half, 0xff80, 0x4780)) { /* blx */
		set_flow(instruction, FLOW_CALL, false);
	} else if (matches(half, 0xff80, 0x4700) || matches(half, 0xff87, 0x4687)) {
		/* bx, mov pc */
		set_flow(instruction, field(half, 6, 3) == ARM_LR ? FLOW_RETURN : FLOW_JUMP, false);
	} else if (matches(half, 0xff87, 0x4487)) { /* add pc */
		set_flow(instruction, FLOW_JUMP, false);
	} else {
		instruction->flow = matches(half, 0xff00, 0xbd00) ? FLOW_RETURN : FLOW_NEXT;
		instruction->writes = narrow_writes(half);
	}
}

static uint64_t wide_writes(uint32_t word)
{
	bool is_load = flag(word, 20);
	uint64_t base = arm_register(word, 16);
	uint64_t moved_base = flag(word, 21) ? base : 0;
	uint64_t first = arm_register(word, 12);
	uint64_t result = arm_register(word, 8);

	if (matches(word, 0xff800000, 0xe8800000) || matches(word, 0xff800000, 0xe9000000)) {
		if (!flag(word, 22)) /* ldm, stm */
			return moved_base | (is_load ? field(word, 15, 0) : 0);
	}
	if (matches(word, 0xfe400000, 0xe8400000) && (flag(word, 24) || flag(word, 21)))
		return moved_base | (is_load ? first | result : 0); /* ldrd, strd */
	if (matches(word, 0xfe000000, 0xea000000) || matches(word, 0xf8008000, 0xf0000000) ||
	    matches(word, 0xff000000, 0xfa000000) || matches(word, 0xff800000, 0xfb000000))
		return result;			   /* arithmetic */
	if (matches(word, 0xff800000, 0xfb800000)) /* long products */
		return first | result;
	if (matches(word, 0xff000000, 0xf8000000) || matches(word, 0xff100000, 0xf9100000))
		return (is_load ? first : 0) | (matches(word, 0x00800900, 0x00000900) ? base : 0);
	if (matches(word, 0xff100010, 0xee100010)) /* mrc */
		return first;
	return word == WIDE_NOP ? 0 : ALL_REGISTERS;
}

static void decode_wide_branch(const struct code *code, size_t offset, uint32_t word,
			       struct instruction *instruction)
{
	uint32_t sign = field(word, 26, 26);
	uint32_t j1 = field(word, 13, 13);
	uint32_t j2 = field(word, 11, 11);
	uint32_t low = field(word, 10, 0);
	bool is_call = flag(word, 14);
	bool is_conditional = !is_call && !flag(word, 12);
	int64_t halves = is_conditional ? as_signed(sign << 19 | j2 << 18 | j1 << 17 |
							    field(word, 21, 16) << 11 | low,
						    20)
					: as_signed(sign << 23 | (j1 ^ sign ^ 1) << 22 |
							    (j2 ^ sign ^ 1) << 21 |
							    field(word, 25, 16) << 11 | low,
						    24);

	set_flow(instruction, is_call ? FLOW_CALL : FLOW_JUMP, is_conditional);
	set_target(instruction, code, offset, 4 + 2 * halves);
	if (is_call && !flag(word, 12)) /* blx, to code that is not Thumb */
		instruction->target &= ~UINT64_C(3);
}

static void decode_wide(const struct code *code, size_t offset, uint32_t word,
			struct instruction *instruction)
{
	bool is_control = matches(word, 0xfb80d000, 0xf3808000);
	bool loads_pc = matches(word, 0xff70f000, 0xf850f000) ||
			matches(word, 0xffd08000, 0xe8908000) ||
			matches(word, 0xffd08000, 0xe9108000);

	if (matches(word, 0xfff0f000, 0xf7f0a000)) { /* udf */
		set_flow(instruction, FLOW_TRAP, false);
	} else if (matches(word, 0xf8008000, 0xf0008000) && !is_control) {
		decode_wide_branch(code, offset, word, instruction);
	} else if (matches(word, 0xfff0ffe0, 0xe8d0f000)) { /* tbb, tbh */
		set_flow(instruction, FLOW_JUMP, false);
	} else {
		if (matches(word, 0xffffff00, 0xf3de8f00)) /* subs pc, lr */
			instruction->flow = FLOW_RETURN;
		else if (loads_pc)
			instruction->flow = field(word, 19, 16) == ARM_SP ? FLOW_RETURN : FLOW_JUMP;
		instruction->writes = wide_writes(word);
		/* Elsewhere the program counter's number stands for no register at all. */
		if (!loads_pc && instruction->writes != ALL_REGISTERS)
			instruction->writes &= ~REGISTER(ARM_PC);
	}
}

bool thumb_decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;
	size_t length = thumb_fetch(code, offset, &word);

	if (!length)
		return false;
	*instruction = (struct instruction){.length = (uint8_t)length};
	(length == 2 ? decode_narrow : decode_wide)(code, offset, word, instruction);
	/* The kernel takes cbz, which tests no flag, as an instruction that always runs. */
	instruction->is_predicated =
		thumb_block_condition(code, offset) >= 0 ||
		(instruction->is_conditional && !(length == 2 && matches(word, 0xf500, 0xb100)));
	if (instruction->is_predicated && instruction->flow != FLOW_NEXT &&
	    instruction->flow != FLOW_TRAP)
		instruction->is_conditional = true;
	return true;
}

size_t thumb_entry_padding(const struct code *code, size_t offset)
{
	size_t at = offset;
	size_t length;
	uint32_t word;
	uint32_t next;

	while ((length = thumb_fetch(code, at, &word))) {
		if (word == NOP || word == MOV_R8_R8 || word == WIDE_NOP)
			at += length;
		/* Only the profiler, which pops it, is called with one word pushed. */
		else if (word == PUSH_LR && thumb_fetch(code, at + 2, &next) &&
			 matches(next, 0xf800c000, 0xf000c000))
			at += 6;
		else
			break;
	}
	return at - offset;
}
