#include <elf.h>

#include "arch/decoding.h"
#include "arch/ports.h"

enum {
	SP = 14,
	O7 = 15,
	I7 = 31,
	STACK_BIAS = 2047,
	NEVER = 0,
	ALWAYS = 8,
};

/*
 * The trap that a probe takes turns the register window, so the kernel knows the probed code's
 * %o0 to %o7 as i0 to i7. That code's own %l and %i registers are out of its reach.
 */
/* clang-format off */
static const struct register_name registers[] = {
	{0, "g0"}, {1, "g1"}, {2, "g2"}, {3, "g3"}, {4, "g4"}, {5, "g5"}, {6, "g6"}, {7, "g7"},
	{8, "i0"}, {9, "i1"}, {10, "i2"}, {11, "i3"}, {12, "i4"}, {13, "i5"}, {14, "i6"},
	{15, "i7"}, {15, "lr"}, {NO_REGISTER, "tstate"}, {NO_REGISTER, "pc"},
	{NO_REGISTER, "npc"}, {NO_REGISTER, "y"}, {0},
};
/* clang-format on */

static const struct relocation_type relocations[] = {
	{R_SPARC_32, RELOCATE_ABSOLUTE, 32},	 {R_SPARC_UA32, RELOCATE_ABSOLUTE, 32},
	{R_SPARC_64, RELOCATE_ABSOLUTE, 64},	 {R_SPARC_UA64, RELOCATE_ABSOLUTE, 64},
	{R_SPARC_DISP32, RELOCATE_RELATIVE, 32}, {R_SPARC_DISP64, RELOCATE_RELATIVE, 64},
	{R_SPARC_RELATIVE, RELOCATE_BASE, 64},	 {0},
};

static void decode_branch(const struct code *code, size_t offset, uint32_t word,
			  struct instruction *instruction)
{
	unsigned format = field(word, 24, 22);
	unsigned condition = field(word, 28, 25);
	bool tests_register = format == 3;
	bool is_always = !tests_register && condition == ALWAYS;
	int64_t words = signed_field(word, format % 4 == 1 ? 18 : 21, 0);

	if (!tests_register && condition == NEVER)
		return;
	set_flow(instruction, FLOW_JUMP, !is_always);
	instruction->has_delay_slot = !(is_always && flag(word, 29));
	if (tests_register && flag(word, 28)) { /* compare and branch */
		words = as_signed(field(word, 20, 19) << 8 | field(word, 12, 5), 10);
		instruction->has_delay_slot = false;
	} else if (tests_register) {
		words = as_signed(field(word, 21, 20) << 14 | field(word, 13, 0), 16);
	}
	set_target(instruction, code, offset, 4 * words);
}

static void decode_operation(uint32_t word, struct instruction *instruction)
{
	unsigned source = field(word, 18, 14);

	switch (field(word, 24, 19)) {
	case 0x38: /* jmpl */
		if (field(word, 29, 25))
			set_flow(instruction, FLOW_CALL, false);
		else
			set_flow(instruction,
				 source == O7 || source == I7 ? FLOW_RETURN : FLOW_JUMP, false);
		instruction->has_delay_slot = true;
		break;
	case 0x39: /* return, whose slot runs in the caller's window */
		set_flow(instruction, FLOW_RETURN, false);
		instruction->has_delay_slot = true;
		instruction->writes = ALL_REGISTERS;
		break;
	case 0x3a:
		set_flow(instruction, FLOW_TRAP, false);
		break;
	case 0x3c: /* save */
	case 0x3d: /* restore */
		instruction->writes = ALL_REGISTERS;
		break;
	default:
		break;
	}
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;

	if (!fetch_word(code, offset, true, &word))
		return false;
	unsigned target = field(word, 29, 25);

	*instruction = (struct instruction){.length = 4, .writes = REGISTER(target)};
	switch (field(word, 31, 30)) {
	case 0:
		if (field(word, 23, 22))
			decode_branch(code, offset, word, instruction);
		break;
	case 1:
		set_flow(instruction, FLOW_CALL, false);
		set_target(instruction, code, offset, 4 * signed_field(word, 29, 0));
		instruction->has_delay_slot = true;
		break;
	case 2:
		decode_operation(word, instruction);
		break;
	default: /* a load may fill a pair */
		instruction->writes |= field(word, 22, 19) == 3 ? REGISTER(target | 1) : 0;
	}
	return true;
}

static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t before;

	(void)quirks;
	/* The DWARF still describes the function's own window there. */
	if (offset && fetch_word(code, offset - 4, true, &before) &&
	    matches(before, 0xc1f80000, 0x81c80000))
		return "run after the register window has been given back";
	return NULL;
}

/* The trap turns the register window. */
static bool rename_register(char *name, bool had_prefix)
{
	(void)had_prefix;
	if (*name == 'i')
		return false;
	if (*name == 'o')
		*name = 'i';
	return true;
}

const struct arch arch_sparc64 = {
	.name = "sparc64",
	.machine = EM_SPARCV9,
	.convention = &convention_sparc64,
	.word_size = 8,
	.registers = registers,
	.stack_pointer = SP,
	.link_register = O7,
	.result_registers = {8, 9},
	/* Above the bias are sixteen saved registers, then room for six parameters. */
	.parameter_home_size = STACK_BIAS + (16 + 6) * 8,
	.has_delay_slots = true,
	.decode = decode,
	.assembler.rename_register = rename_register,
	.has_kprobes = true,
	.kernel = {.steps_with_raised_count = true, .hazard = hazard, .program_counter = "pc"},
	.relocations = relocations,
};
