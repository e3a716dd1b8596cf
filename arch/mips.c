#include "arch/mips.h"

#include <elf.h>
#include <string.h>

#include "arch/ports.h"

#define ERET 0x42000018u

/* clang-format off */
static const struct register_name registers[] = {
	NUMBERED_0_TO_31("r"), {64, "hi"}, {65, "lo"}, {NO_REGISTER, "c0_status"},
	{NO_REGISTER, "c0_badvaddr"}, {NO_REGISTER, "c0_cause"}, {NO_REGISTER, "c0_epc"}, {0},
};
/* clang-format on */

static const uint16_t argument_registers[] = {4, 5, 6, 7, NO_REGISTER};

static const struct relocation_type relocations[] = {
	{R_MIPS_32, RELOCATE_ABSOLUTE, 32},
	{R_MIPS_26, RELOCATE_WORD_INDEX, 26},
	{R_MIPS_64, RELOCATE_ABSOLUTE, 64},
	{248 /* R_MIPS_PC32 */, RELOCATE_RELATIVE, 32},
	{0},
};

static bool is_octeon(const struct code *code)
{
	unsigned machine = field(code->elf_flags, 23, 16);

	return machine == 0x8b || machine == 0x8d || machine == 0x8e;
}

static uint64_t rt(uint32_t word)
{
	return REGISTER(field(word, 20, 16)) & ~REGISTER(0);
}

static uint64_t rd(uint32_t word)
{
	return REGISTER(field(word, 15, 11)) & ~REGISTER(0);
}

static uint64_t special_writes(uint32_t word)
{
	switch (field(word, 5, 0)) {
	case 12: /* syscall */
		return ALL_REGISTERS;
	case 48 ... 54: /* traps on a condition, which keep a code where others have rd */
		return 0;
	default:
		return rd(word);
	}
}

static uint64_t written_registers(uint32_t word)
{
	switch (word >> 26) {
	case SPECIAL:
		return special_writes(word);
	case 8 ... 15:
	case 24 ... 27: /* arithmetic with a constant, ldl, ldr */
	case 32 ... 39:
	case 48:
	case 52:
	case 55: /* loads */
	case 56:
	case 60: /* sc, scd */
		return rt(word);
	case 40 ... 47:
	case 49:
	case 51:
	case 53:
	case 57:
	case 61:
	case 63: /* stores, floats */
		return 0;
	case COP0:
	case COP1: /* from the coprocessor, to it, or within it */
		return flag(word, 25) || flag(word, 23) ? 0 : rt(word);
	case SPECIAL2: /* mul, clz and their kin */
		return field(word, 5, 0) <= 5 || field(word, 5, 3) == 4 ? rd(word) : ALL_REGISTERS;
	case SPECIAL3: /* ext and ins; seb, seh and the byte swaps */
		if (field(word, 5, 0) <= 7)
			return rt(word);
		return matches(word, 0x3b, 0x20) ? rd(word) : ALL_REGISTERS;
	default:
		return ALL_REGISTERS;
	}
}

static bool is_compact_branch(const struct code *code, uint32_t word)
{
	switch (is_release_6(code) ? word >> 26 : 0) {
	case 6:
	case 7:
	case 22:
	case 23:
		return field(word, 20, 16);
	case 8:
	case 24:
	case 50:
	case 54:
	case 58:
	case 62:
		return true;
	default:
		return false;
	}
}

static void decode_compact_branch(const struct code *code, size_t offset, uint32_t word,
				  struct instruction *instruction)
{
	unsigned opcode = word >> 26;
	unsigned first = field(word, 25, 21);
	unsigned second = field(word, 20, 16);
	unsigned top_bit = 15;

	if (opcode == 50 || opcode == 58) { /* bc, balc */
		set_flow(instruction, opcode == 58 ? FLOW_CALL : FLOW_JUMP, false);
		top_bit = 25;
	} else if (opcode == 62 && !first) { /* jialc */
		set_flow(instruction, FLOW_CALL, false);
		return;
	} else if (opcode == 54 && !first) { /* jic */
		set_flow(instruction, second == RA ? FLOW_RETURN : FLOW_JUMP, false);
		return;
	} else if (opcode == 54 || opcode == 62) { /* beqzc, bnezc */
		set_flow(instruction, FLOW_JUMP, true);
		top_bit = 20;
	} else {
		bool links = opcode == 6 || opcode == 7 ? !first || first == second
							: opcode % 16 == 8 && !first && second;

		set_flow(instruction, links ? FLOW_CALL : FLOW_JUMP, !links);
	}
	set_target(instruction, code, offset, 4 + 4 * signed_field(word, top_bit, 0));
}

/* The relative branches that have a delay slot, but for the coprocessor's. */
static bool is_delayed_branch(const struct code *code, uint32_t word)
{
	switch (word >> 26) {
	case REGIMM:
		return matches(field(word, 20, 16), 0x0c, 0) || field(word, 20, 16) == 28;
	case BEQ ... 7:
	case 20 ... 23:
		return true;
	case 50:
	case 54:
	case 58:
	case 62: /* on a bit */
		return is_octeon(code);
	default:
		return false;
	}
}

static bool is_float_branch(const struct code *code, uint32_t word)
{
	return matches(word, 0xffe00000, 0x45000000) ||
	       (is_release_6(code) && matches(word, 0xff600000, 0x45200000));
}

static bool decode_delayed(const struct code *code, size_t offset, uint32_t word,
			   struct instruction *instruction)
{
	unsigned opcode = word >> 26;

	if (is_register_jump(word)) {
		enum flow flow = field(word, 25, 21) == RA ? FLOW_RETURN : FLOW_JUMP;

		set_flow(instruction, rd(word) ? FLOW_CALL : flow, false);
	} else if (opcode == J || opcode == JAL) {
		uint64_t slot = code->address + offset + 4;

		set_flow(instruction, opcode == JAL ? FLOW_CALL : FLOW_JUMP, false);
		instruction->has_target = true;
		instruction->target = (slot & ~UINT64_C(0x0fffffff)) | field(word, 25, 0) << 2;
	} else if (is_delayed_branch(code, word) || is_float_branch(code, word)) {
		bool links = opcode == REGIMM && field(word, 20, 18) == 4;
		bool is_always = (opcode == BEQ && field(word, 25, 21) == field(word, 20, 16)) ||
				 word >> 16 == 0x0401;

		set_flow(instruction, links ? FLOW_CALL : FLOW_JUMP, !links && !is_always);
		set_target(instruction, code, offset, 4 + 4 * signed_field(word, 15, 0));
	} else {
		return false;
	}
	return true;
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;

	if (!word_at(code, offset, &word))
		return false;
	*instruction = (struct instruction){.length = 4};
	if (is_compact_branch(code, word))
		decode_compact_branch(code, offset, word, instruction);
	else if (decode_delayed(code, offset, word, instruction))
		instruction->has_delay_slot = true;
	else if (matches(word, 0xfc00003f, 0x0000000d)) /* break */
		set_flow(instruction, FLOW_TRAP, false);
	else if (word == ERET)
		set_flow(instruction, FLOW_RETURN, false);
	else
		instruction->writes = written_registers(word);
	/* It comes after the prologue, and keeps the arguments and the saved registers. */
	if (instruction->flow == FLOW_CALL && is_profiling_call(code, offset)) {
		uint64_t arguments = register_span(4, code->word_size == 8 ? 11 : 7);

		*instruction = (struct instruction){
			.length = 4,
			.writes = (register_span(1, 15) | register_span(24, 25)) & ~arguments,
		};
	}
	return true;
}

/* 0, which is a no-op, for the index that stands for no instruction. */
static uint32_t lead_up_word(const struct code *code, const struct lead_up *jump, size_t index)
{
	uint32_t word;

	return index && word_at(code, jump->offsets[index], &word) ? word : 0;
}

/* lui, and perhaps addiu, make the table's address; addu adds the index; lw; jr; its delay slot. */
static bool jump_table(const struct code *code, const struct lead_up *jump,
		       struct jump_table *table)
{
	uint32_t jr = lead_up_word(code, jump, jump->count > 1);
	size_t load = lead_up_writer(code, jump, 1, field(jr, 25, 21), decode);
	uint32_t lw = lead_up_word(code, jump, load);
	size_t sum = lead_up_writer(code, jump, load, field(lw, 25, 21), decode);
	uint32_t addu = lead_up_word(code, jump, sum);

	if (!is_register_jump(jr) || lw >> 26 != 35 || !matches(addu, 0xfc00003f, 0x21))
		return false;
	for (unsigned at = 16; at <= 21; at += 5) {
		size_t part = lead_up_writer(code, jump, sum, field(addu, at + 4, at), decode);
		uint32_t word = lead_up_word(code, jump, part);
		int64_t low = signed_field(lw, 15, 0);

		if (word >> 26 == 9) {
			low += signed_field(word, 15, 0);
			word = lead_up_word(
				code, jump,
				lead_up_writer(code, jump, part, field(word, 25, 21), decode));
		}
		if (word >> 26 == 15) {
			*table = (struct jump_table){(uint32_t)((word << 16) + low),
						     .entry_size = 4};
			return true;
		}
	}
	return false;
}

static enum reservation reservation_at(const struct code *code, size_t offset)
{
	uint32_t word;

	if (!word_at(code, offset, &word))
		return RESERVATION_UNTOUCHED;
	if (is_release_6(code) && matches(word, 0xfc00002e, 0x7c000026))
		return flag(word, 4) ? RESERVATION_TAKEN : RESERVATION_USED;
	if (matches(word, 0xcc000000, 0xc0000000))
		return flag(word, 29) ? RESERVATION_USED : RESERVATION_TAKEN;
	return RESERVATION_UNTOUCHED;
}

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t word;
	uint32_t before;

	(void)quirks;
	if (is_micromips(code))
		return "in microMIPS code, which the kernel cannot step";
	if (!word_at(code, offset, &word))
		return REFUSED_INSIDE;
	if (reservation_at(code, offset))
		return REFUSED_ATOMIC;
	if (offset && word_at(code, offset - 4, &before)) {
		if (is_register_jump(before) || before >> 26 == J || before >> 26 == JAL ||
		    is_delayed_branch(code, before))
			return "in the delay slot of a branch";
		if (before >> 26 == COP1)
			return "after a floating-point one, which the kernel takes for a branch";
	}
	return is_compact_branch(code, word) ? "a compact branch" : NULL;
}

/*
 * The kernel has a shortcut for a branch whose slot need not run. It never ends: from then on,
 * every probed instruction on that processor is skipped.
 */
static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	struct instruction instruction;
	uint32_t word;
	uint32_t slot;

	(void)quirks;
	if (is_in_reservation(code, offset, 4, reservation_at))
		return ENDLESS_RETRY;
	if (code->is_program || !decode(code, offset, &instruction) ||
	    !word_at(code, offset, &word))
		return NULL;
	/* It is stepped with interrupts off, and they are then put back as they were. */
	if (matches(word, 0xfe00f807, 0x40006000))
		return "an access to the interrupt mask";
	if (!instruction.has_delay_slot)
		return NULL;
	if (is_likely_branch(word) || !word_at(code, offset + 4, &slot) || !slot)
		return "a branch whose delay slot is empty or may be skipped";
	return NULL;
}

/* The n32 ABI has 64-bit registers in a 32-bit file. No kernel uses it. */
static bool is_o32(uint32_t elf_flags)
{
	return !(elf_flags & EF_MIPS_ABI2);
}

static bool rename_register(char *name, bool had_prefix)
{
	(void)had_prefix;
	if (!strcmp(name, "fp"))
		memcpy(name, "30", sizeof("30"));
	return true;
}

/* `$retval` takes a non-zero a3 for a failed system call, and negates the register. */
#define MIPS_COMMON                                                                            \
	.machine = EM_MIPS, .registers = registers, .stack_pointer = SP, .link_register = RA,  \
	.argument_registers = argument_registers, .result_registers = {2, 3},                  \
	.retval_is_unreliable = true, .has_delay_slots = true, .decode = decode,               \
	.replay = {mips_describe, .kept_by_calls = 0x70ff0000},                                \
	.assembler.rename_register = rename_register, .has_kprobes = true, .refusal = refusal, \
	.kernel = {.steps_with_raised_count = true,                                            \
		   .hazard = hazard,                                                           \
		   .program_counter = "c0_epc"},                                               \
	.relocations = relocations

const struct arch arch_mips = {
	MIPS_COMMON,
	.name = "mips",
	.word_size = 4,
	.convention = &convention_mips_o32,
	.matches_flags = is_o32,
	.jump_table = jump_table,
	.parameter_home_size = 4 * 4,
};

const struct arch arch_mips64 = {
	MIPS_COMMON,
	.name = "mips64",
	.word_size = 8,
	.convention = &convention_mips_n64,
	.struct_result_size = 16,
};
