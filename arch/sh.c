#include <elf.h>

#include "arch/decoding.h"
#include "arch/ports.h"

enum {
	SP = 15,
	PR = 17,
	RETURN = 0x000b,
	EXCEPTION_RETURN = 0x002b,
};

/* clang-format off */
static const struct register_name registers[] = {
	NUMBERED_0_TO_15("r"), {16, "pc"}, {PR, "pr"}, {NO_REGISTER, "sr"}, {NO_REGISTER, "gbr"},
	{NO_REGISTER, "mach"}, {NO_REGISTER, "macl"}, {NO_REGISTER, "tra"}, {0},
};
/* clang-format on */

/* The assembler leaves an addend in the field itself. */
static const struct relocation_type relocations[] = {
	{R_SH_DIR32, RELOCATE_ADD, 32},
	{R_SH_REL32, RELOCATE_RELATIVE, 32},
	{R_SH_RELATIVE, RELOCATE_BASE, 32},
	{0},
};

static uint64_t written_registers(uint32_t word)
{
	uint64_t first = REGISTER(field(word, 11, 8));

	switch (field(word, 15, 12)) {
	case 0x1: /* a store */
		return 0;
	case 0x3:
	case 0x5:
	case 0x7:
	case 0x9:
	case 0xd:
	case 0xe:
		return first;
	case 0x6: /* a load may step its address register */
		return first | (matches(word, 0xc, 0x4) ? REGISTER(field(word, 7, 4)) : 0);
	default:
		return first | REGISTER(field(word, 7, 4)) | REGISTER(0) | REGISTER(PR);
	}
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;

	if (offset % 2 || !fetch(code, offset, 2, code->big_endian, &word))
		return false;
	*instruction = (struct instruction){.length = 2, .has_delay_slot = true};
	if (matches(word, 0xe000, 0xa000)) { /* bra, bsr */
		set_flow(instruction, flag(word, 12) ? FLOW_CALL : FLOW_JUMP, false);
		set_target(instruction, code, offset, 4 + 2 * signed_field(word, 11, 0));
	} else if (matches(word, 0xf900, 0x8900)) { /* bt, bf */
		set_flow(instruction, FLOW_JUMP, true);
		set_target(instruction, code, offset, 4 + 2 * signed_field(word, 7, 0));
		instruction->has_delay_slot = flag(word, 10);
	} else if (matches(word, 0xf0df, 0x400b) || matches(word, 0xf0df, 0x0003)) {
		set_flow(instruction, flag(word, 5) ? FLOW_JUMP : FLOW_CALL, false);
	} else if (word == RETURN || word == EXCEPTION_RETURN) {
		set_flow(instruction, FLOW_RETURN, false);
	} else {
		instruction->has_delay_slot = false;
		instruction->writes = written_registers(word);
		if (matches(word, 0xff00, 0xc300))
			set_flow(instruction, FLOW_TRAP, false);
	}
	return true;
}

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t word;

	(void)quirks;
	if (offset % 2 || !fetch(code, offset, 2, code->big_endian, &word))
		return REFUSED_INSIDE;
	return word == EXCEPTION_RETURN ? REFUSED_EXCEPTION_RETURN : NULL;
}

static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	struct instruction instruction;
	struct instruction before;

	(void)quirks;
	if (!decode(code, offset, &instruction))
		return NULL;
	if (instruction.has_target && instruction.target < code->address + offset + 4)
		return "a backward branch, whose distance the kernel reads without its sign";
	if (offset && decode(code, offset - 2, &before) && before.has_delay_slot)
		return "in the delay slot of a branch";
	return NULL;
}

const struct arch arch_sh = {
	.name = "sh",
	.machine = EM_SH,
	.convention = &convention_sh,
	.word_size = 4,
	.registers = registers,
	.stack_pointer = SP,
	.link_register = PR,
	.result_registers = {0, 1},
	.has_delay_slots = true,
	.decode = decode,
	.has_kprobes = true,
	.refusal = refusal,
	.kernel = {.steps_with_raised_count = true, .lacks_uprobes = true, .hazard = hazard},
	.relocations = relocations,
};
