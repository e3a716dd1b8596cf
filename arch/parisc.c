#include <elf.h>

#include "arch/decoding.h"
#include "arch/ports.h"

enum {
	RP = 2,
	SP = 30,
	MILLICODE_RP = 31,
	NOP = 0x08000240,
};

/* Register 0 reads as zero, so the kernel keeps the status word in its place. */
/* clang-format off */
static const struct register_name registers[] = {
	{NO_REGISTER, "gr0"}, {1, "gr1"}, {2, "gr2"}, {3, "gr3"}, {4, "gr4"}, {5, "gr5"},
	{6, "gr6"}, {7, "gr7"}, {8, "gr8"}, {9, "gr9"}, {10, "gr10"}, {11, "gr11"}, {12, "gr12"},
	{13, "gr13"}, {14, "gr14"}, {15, "gr15"}, NUMBERED_16_TO_31("gr"),
	{NO_REGISTER, "sr0"}, {NO_REGISTER, "sr1"}, {NO_REGISTER, "sr2"}, {NO_REGISTER, "sr3"},
	{NO_REGISTER, "sr4"}, {NO_REGISTER, "sr5"}, {NO_REGISTER, "sr6"}, {NO_REGISTER, "sr7"},
	{NO_REGISTER, "iasq0"}, {NO_REGISTER, "iasq1"}, {NO_REGISTER, "iaoq0"},
	{NO_REGISTER, "iaoq1"}, {NO_REGISTER, "cr27"}, {NO_REGISTER, "ksp"}, {NO_REGISTER, "kpc"},
	{NO_REGISTER, "sar"}, {NO_REGISTER, "iir"}, {NO_REGISTER, "isr"}, {NO_REGISTER, "ior"},
	{NO_REGISTER, "ipsw"}, {0},
};
/* clang-format on */

static const struct relocation_type relocations[] = {
	{R_PARISC_DIR32, RELOCATE_ABSOLUTE, 32},    {R_PARISC_DIR64, RELOCATE_ABSOLUTE, 64},
	{R_PARISC_SECREL32, RELOCATE_ABSOLUTE, 32}, {R_PARISC_PLABEL32, RELOCATE_ABSOLUTE, 32},
	{R_PARISC_FPTR64, RELOCATE_ABSOLUTE, 64},   {0},
};

/* A distance in words is scattered over the instruction, with its sign in the lowest bit. */
static int64_t branch_distance(uint32_t word, unsigned width)
{
	uint32_t scattered = field(word, 25, 21) << 16 | field(word, 20, 16) << 11 |
			     field(word, 2, 2) << 10 | field(word, 12, 3);

	return 8 + 4 * as_signed(field(scattered, width - 2, 0) | (word & 1) << (width - 1), width);
}

static bool is_conditional_branch(uint32_t word)
{
	const uint64_t opcodes = register_span(0x20, 0x23) | register_span(0x27, 0x2b) |
				 REGISTER(0x2f) | register_span(0x30, 0x33) | REGISTER(0x3b);

	return opcodes >> field(word, 31, 26) & 1;
}

/* Whether it has a condition under which the next instruction is skipped. */
static bool may_skip_next(uint32_t word)
{
	switch (field(word, 31, 26)) {
	case 0x02:
	case 0x24:
	case 0x25:
	case 0x2c:
	case 0x2d:
		return field(word, 15, 12);
	case 0x34:
	case 0x35:
	case 0x36:
	case 0x3c:
	case 0x3d:
	case 0x3e:
		return field(word, 15, 13);
	default:
		return matches(word, 0xfc001fe0, 0x30000420); /* ftest */
	}
}

static void decode_jump(const struct code *code, size_t offset, uint32_t word,
			struct instruction *instruction)
{
	unsigned form = field(word, 15, 13);
	unsigned named = field(word, 25, 21); /* the link, or the base */

	if (field(word, 31, 26) != 0x3a) { /* be, be,l */
		set_flow(instruction, flag(word, 26) ? FLOW_CALL : FLOW_JUMP, false);
	} else if (form == 6) {
		set_flow(instruction,
			 named == RP || named == MILLICODE_RP ? FLOW_RETURN : FLOW_JUMP, false);
	} else {
		set_flow(instruction, named || form >= 4 ? FLOW_CALL : FLOW_JUMP, false);
		if (form != 2 && form != 7)
			set_target(instruction, code, offset,
				   branch_distance(word, form >= 4 ? 22 : 17));
	}
	instruction->has_delay_slot = instruction->flow == FLOW_CALL || !flag(word, 1);
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;
	uint32_t before;

	if (!fetch_word(code, offset, true, &word))
		return false;
	uint64_t named = REGISTER(field(word, 25, 21)) | REGISTER(field(word, 20, 16));

	/* Any of three fields may name the result, and addil has its own. */
	*instruction = (struct instruction){
		.length = 4, .writes = named | REGISTER(field(word, 4, 0)) | REGISTER(1)};
	if (is_conditional_branch(word)) {
		set_flow(instruction, FLOW_JUMP, true);
		set_target(instruction, code, offset, branch_distance(word, 12));
		instruction->writes = named;
		/* With ,n a forward branch skips its slot when it is taken. */
		instruction->has_delay_slot = !flag(word, 1) || flag(word, 0);
	} else if (field(word, 31, 26) >= 0x38 && field(word, 31, 26) <= 0x3a) {
		decode_jump(code, offset, word, instruction);
	} else if (matches(word, 0xfc001fe0, 0)) {
		set_flow(instruction, FLOW_TRAP, false);
	} else if (field(word, 31, 26) == 0x02) {
		instruction->writes = REGISTER(field(word, 4, 0));
	}
	if (offset && fetch_word(code, offset - 4, true, &before) && may_skip_next(before)) {
		instruction->is_predicated = true;
		instruction->is_conditional = instruction->flow != FLOW_NEXT;
	}
	return true;
}

static size_t entry_padding(const struct code *code, size_t offset)
{
	uint32_t word;

	return fetch_word(code, offset, true, &word) && word == NOP ? 4 : 0;
}

/* The kernel runs a copy with a breakpoint behind it, which these would not get to. */
static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	struct instruction instruction;
	uint32_t word;

	(void)quirks;
	if (!decode(code, offset, &instruction) || !fetch_word(code, offset, true, &word))
		return NULL;
	if (instruction.flow == FLOW_TRAP)
		return REFUSED_TRAP;
	if (instruction.flow != FLOW_NEXT || may_skip_next(word))
		return "a branch or a skip";
	return NULL;
}

#define PARISC_COMMON                                                                           \
	.machine = EM_PARISC, .registers = registers, .stack_pointer = SP, .link_register = RP, \
	.result_registers = {28, 29}, .stack_grows_up = true, .has_delay_slots = true,          \
	.has_predication = true, .decode = decode, .entry_padding = entry_padding,              \
	.has_kprobes = true, .relocations = relocations

const struct arch arch_parisc = {
	PARISC_COMMON,
	.name = "parisc",
	.word_size = 4,
	.convention = &convention_parisc,
	.parameter_home_size = 32 + 4 * 4,
	.kernel = {.steps_with_raised_count = true,
		   .lacks_uprobes = true,
		   .hazard = hazard,
		   .probes_through_ftrace = true,
		   .ftrace_prefix = 4 * 4},
};

const struct arch arch_parisc64 = {
	PARISC_COMMON,
	.name = "parisc64",
	.word_size = 8,
	.convention = &convention_parisc64,
	.parameter_home_size = 16 + 8 * 8,
	.has_descriptors = true,
	.descriptor_code_offset = 16,
	.kernel = {.steps_with_raised_count = true,
		   .lacks_uprobes = true,
		   .hazard = hazard,
		   .probes_through_ftrace = true,
		   .ftrace_prefix = 7 * 4},
};
