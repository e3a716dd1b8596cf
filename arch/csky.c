/* The second ABI, which is the one that has kprobes. */
#include <elf.h>

#include "arch/decoding.h"
#include "arch/ports.h"

enum {
	SP = 14,
	LR = 15,
};

/* The brackets are part of the kernel's names. */
/* clang-format off */
static const struct register_name registers[] = {
	{0, "a0"}, {1, "a1"}, {2, "a2"}, {3, "a3"}, {4, "regs[0]"}, {5, "regs[1]"}, {6, "regs[2]"},
	{7, "regs[3]"}, {8, "regs[4]"}, {9, "regs[5]"}, {10, "regs[6]"}, {11, "regs[7]"},
	{12, "regs[8]"}, {13, "regs[9]"}, {SP, "usp"}, {LR, "lr"}, {16, "exregs[0]"},
	{17, "exregs[1]"}, {18, "exregs[2]"}, {19, "exregs[3]"}, {20, "exregs[4]"},
	{21, "exregs[5]"}, {22, "exregs[6]"}, {23, "exregs[7]"}, {24, "exregs[8]"},
	{25, "exregs[9]"}, {26, "exregs[10]"}, {27, "exregs[11]"}, {28, "exregs[12]"},
	{29, "exregs[13]"}, {30, "exregs[14]"}, {31, "tls"}, {NO_REGISTER, "pc"},
	{NO_REGISTER, "sr"}, {NO_REGISTER, "orig_a0"}, {NO_REGISTER, "rhi"}, {NO_REGISTER, "rlo"},
	{NO_REGISTER, "dcsr"}, {0},
};
/* clang-format on */

static const struct relocation_type relocations[] = {
	{R_CKCORE_ADDR32, RELOCATE_ABSOLUTE, 32},
	{R_CKCORE_PCREL32, RELOCATE_RELATIVE, 32},
	{R_CKCORE_RELATIVE, RELOCATE_BASE, 32},
	{0},
};

/* A short instruction is in the upper half of the word. */
static const struct transfer {
	uint32_t mask;
	uint32_t value;
	enum flow flow;
	bool is_conditional;
	uint8_t distance_bits; /* the instruction's last ones, in halfwords */
} transfers[] = {
	{0xfc000000, 0x04000000, FLOW_JUMP, false, 10},	 /* br */
	{0xfc000000, 0x08000000, FLOW_JUMP, true, 10},	 /* bt */
	{0xfc000000, 0x0c000000, FLOW_JUMP, true, 10},	 /* bf */
	{0xffff0000, 0x783c0000, FLOW_RETURN, false, 0}, /* rts */
	{0xffc30000, 0x78000000, FLOW_JUMP, false, 0},	 /* jmp */
	{0xffc30000, 0x78010000, FLOW_CALL, false, 0},	 /* jsr */
	{0xffe00000, 0x14800000, FLOW_RETURN, false, 0}, /* pop */
	{0xffff0000, 0x00000000, FLOW_TRAP, false, 0},	 /* bkpt */
	{0xfc000000, 0xe0000000, FLOW_CALL, false, 26},	 /* bsr */
	{0xffff0000, 0xe8000000, FLOW_JUMP, false, 16},	 /* br */
	{0xffe00000, 0xe8200000, FLOW_JUMP, true, 16},	 /* bnezad */
	{0xffdf0000, 0xe8400000, FLOW_JUMP, true, 16},	 /* bf, bt */
	{0xff800000, 0xe9000000, FLOW_JUMP, true, 16},	 /* bez, bnez, bhz, blsz */
	{0xffc00000, 0xe9800000, FLOW_JUMP, true, 16},	 /* blz, bhsz */
	{0xffffffff, 0xe8cf0000, FLOW_RETURN, false, 0}, /* rts */
	{0xffe0ffff, 0xe8c00000, FLOW_JUMP, false, 0},	 /* jmp */
	{0xffe0ffff, 0xe8e00000, FLOW_CALL, false, 0},	 /* jsr */
	{0xffff0000, 0xeac00000, FLOW_JUMP, false, 0},	 /* jmpi */
	{0xffff0000, 0xeae00000, FLOW_CALL, false, 0},	 /* jsri */
	{0xffff0000, 0xebc00000, FLOW_RETURN, false, 0}, /* pop */
	{0},
};

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t first;
	uint32_t second = 0;

	if (offset % 2 || !fetch(code, offset, 2, code->big_endian, &first))
		return false;
	bool is_long = field(first, 15, 14) == 3;

	if (is_long && !fetch(code, offset + 2, 2, code->big_endian, &second))
		return false;
	const struct transfer *transfer = transfers;
	uint32_t word = first << 16 | second;

	while (!matches(word, transfer->mask, transfer->value))
		transfer++;
	*instruction = (struct instruction){
		.length = is_long ? 4 : 2,
		.flow = transfer->flow,
		.is_conditional = transfer->is_conditional,
		.writes = ALL_REGISTERS,
	};
	if (transfer->distance_bits)
		set_target(
			instruction, code, offset,
			2 * signed_field(is_long ? word : first, transfer->distance_bits - 1U, 0));
	return true;
}

static bool is_abi_2(uint32_t elf_flags)
{
	return (elf_flags & EF_CSKY_ABIMASK) != EF_CSKY_ABIV1;
}

static const struct forbidden_text forbidden[] = {FORBID_IRQENTRY_TEXT, {0}};

const struct arch arch_csky = {
	.name = "csky",
	.machine = EM_CSKY,
	.convention = &convention_csky,
	.word_size = 4,
	.matches_flags = is_abi_2,
	.registers = registers,
	.stack_pointer = SP,
	.link_register = LR,
	.result_registers = {0, 1},
	.decode = decode,
	.has_kprobes = true,
	.kernel = {.forbidden = forbidden, .program_counter = "pc", .probes_through_ftrace = true},
	.relocations = relocations,
};
