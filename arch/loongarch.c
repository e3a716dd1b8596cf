#include <elf.h>

#include "arch/decoding.h"
#include "arch/ports.h"

enum {
	RA = 1,
	SP = 3,
	NOP = 0x03400000,
	EXCEPTION_RETURN = 0x06483800,
};

enum opcode {
	BRANCH_IF_ZERO = 0x10,
	BRANCH_ON_FLOAT = 0x12,
	JIRL = 0x13,
	B = 0x14,
	BL = 0x15,
	LAST_BRANCH = 0x1b,
};

/* clang-format off */
static const struct register_name registers[] = {
	NUMBERED_0_TO_31("r"), {NO_REGISTER, "orig_a0"}, {NO_REGISTER, "csr_era"},
	{NO_REGISTER, "csr_badvaddr"}, {NO_REGISTER, "csr_crmd"}, {NO_REGISTER, "csr_prmd"},
	{NO_REGISTER, "csr_euen"}, {NO_REGISTER, "csr_ecfg"}, {NO_REGISTER, "csr_estat"}, {0},
};
/* clang-format on */

static const uint16_t argument_registers[] = {4, 5, 6, 7, 8, 9, 10, 11, NO_REGISTER};

/* Those that are given by number are newer than Debian 12's elf.h. */
static const struct relocation_type relocations[] = {
	{R_LARCH_32, RELOCATE_ABSOLUTE, 32},
	{R_LARCH_64, RELOCATE_ABSOLUTE, 64},
	{R_LARCH_RELATIVE, RELOCATE_BASE, 64},
	{R_LARCH_ADD8, RELOCATE_ADD, 8},
	{R_LARCH_ADD16, RELOCATE_ADD, 16},
	{R_LARCH_ADD32, RELOCATE_ADD, 32},
	{R_LARCH_ADD64, RELOCATE_ADD, 64},
	{R_LARCH_SUB8, RELOCATE_SUBTRACT, 8},
	{R_LARCH_SUB16, RELOCATE_SUBTRACT, 16},
	{R_LARCH_SUB32, RELOCATE_SUBTRACT, 32},
	{R_LARCH_SUB64, RELOCATE_SUBTRACT, 64},
	{99, RELOCATE_RELATIVE, 32},
	{105, RELOCATE_ADD, 6},
	{106, RELOCATE_SUBTRACT, 6},
	{107, RELOCATE_ADD, ULEB128_BITS},
	{108, RELOCATE_SUBTRACT, ULEB128_BITS},
	{109, RELOCATE_RELATIVE, 64},
	{0},
};

static void decode_branch(const struct code *code, size_t offset, uint32_t word,
			  struct instruction *instruction)
{
	unsigned opcode = field(word, 31, 26);
	unsigned high_bits = opcode <= BRANCH_ON_FLOAT ? 5 : opcode <= BL ? 10 : 0;
	uint32_t words = (word & ((1U << high_bits) - 1)) << 16 | field(word, 25, 10);

	if (opcode == JIRL) {
		enum flow flow = field(word, 9, 5) == RA ? FLOW_RETURN : FLOW_JUMP;

		set_flow(instruction, field(word, 4, 0) ? FLOW_CALL : flow, false);
		return;
	}
	set_flow(instruction, opcode == BL ? FLOW_CALL : FLOW_JUMP, opcode != B && opcode != BL);
	set_target(instruction, code, offset, 4 * as_signed(words, 16 + high_bits));
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;

	if (!fetch_word(code, offset, false, &word))
		return false;
	*instruction = (struct instruction){.length = 4};
	if (field(word, 31, 26) >= BRANCH_IF_ZERO && field(word, 31, 26) <= LAST_BRANCH)
		decode_branch(code, offset, word, instruction);
	else if (matches(word, 0xfffe0000, 0x002a0000)) /* break, syscall */
		set_flow(instruction, FLOW_TRAP, false);
	else if (word == EXCEPTION_RETURN)
		set_flow(instruction, FLOW_RETURN, false);
	else if (field(word, 31, 24) != 0x29) /* a store */
		instruction->writes = REGISTER(field(word, 4, 0));
	return true;
}

static size_t entry_padding(const struct code *code, size_t offset)
{
	size_t at = offset;
	uint32_t word;

	while (fetch_word(code, at, false, &word) && word == NOP)
		at += 4;
	return at - offset;
}

static enum reservation reservation_at(const struct code *code, size_t offset)
{
	uint32_t word;

	if (!fetch_word(code, offset, false, &word) || !matches(word, 0xfc000000, 0x20000000))
		return RESERVATION_UNTOUCHED;
	return flag(word, 24) ? RESERVATION_USED : RESERVATION_TAKEN;
}

static const struct refusal_rule refusal_rules[] = {
	{0xfc000000, 0x20000000, REFUSED_ATOMIC}, /* ll, sc */
	{0xffff0000, 0x38570000, REFUSED_ATOMIC}, /* sc.q, llacq, screl */
	{0xfff00000, 0x38600000, REFUSED_ATOMIC}, /* am* */
	{0xfffe0000, 0x38700000, REFUSED_ATOMIC},
	{0xfc000000, 0x48000000, "a branch on a floating-point condition"},
	{0},
};

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t word;

	(void)quirks;
	if (!fetch_word(code, offset, false, &word))
		return REFUSED_INSIDE;
	return first_refusal(refusal_rules, word);
}

static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	(void)quirks;
	return is_in_reservation(code, offset, 4, reservation_at) ? ENDLESS_RETRY : NULL;
}

static const struct forbidden_text forbidden[] = {FORBID_IRQENTRY_TEXT, {0}};

const struct arch arch_loongarch64 = {
	.name = "loongarch64",
	.machine = EM_LOONGARCH,
	.convention = &convention_loongarch,
	.word_size = 8,
	.registers = registers,
	.stack_pointer = SP,
	.link_register = RA,
	.argument_registers = argument_registers,
	.result_registers = {4, 5},
	.struct_result_size = 16,
	.decode = decode,
	.entry_padding = entry_padding,
	.has_kprobes = true,
	.refusal = refusal,
	.kernel = {.steps_with_raised_count = true,
		   .forbidden = forbidden,
		   .program_counter = "csr_era",
		   .hazard = hazard,
		   .probes_through_ftrace = true,
		   .ftrace_call_size = 8},
	.relocations = relocations,
};
