#include <elf.h>

#include "arch/ports.h"
#include "arch/x86.h"

/* clang-format off */
static const struct register_name registers[] = {
	{0, "ax"}, {1, "dx"}, {2, "cx"}, {3, "bx"}, {4, "si"}, {5, "di"}, {6, "bp"}, {7, "sp"},
	{8, "r8"}, {9, "r9"}, {10, "r10"}, {11, "r11"}, {12, "r12"}, {13, "r13"}, {14, "r14"},
	{15, "r15"}, {NO_REGISTER, "ip"}, {NO_REGISTER, "flags"}, {NO_REGISTER, "cs"},
	{NO_REGISTER, "ss"}, {NO_REGISTER, "orig_ax"}, {0},
};
/* clang-format on */

static const uint16_t argument_registers[] = {5, 4, 1, 2, 8, 9, NO_REGISTER};

static const struct relocation_type relocations[] = {
	{R_X86_64_64, RELOCATE_ABSOLUTE, 64},	 {R_X86_64_32, RELOCATE_ABSOLUTE, 32},
	{R_X86_64_32S, RELOCATE_ABSOLUTE, 32},	 {R_X86_64_PC32, RELOCATE_RELATIVE, 32},
	{R_X86_64_PLT32, RELOCATE_RELATIVE, 32}, {R_X86_64_PC64, RELOCATE_RELATIVE, 64},
	{R_X86_64_RELATIVE, RELOCATE_BASE, 64},	 {0},
};

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.machine = EM_X86_64,
	.convention = &convention_x86_64,
	.word_size = 8,
	.registers = registers,
	.stack_pointer = 7,
	.link_register = NO_REGISTER,
	.argument_registers = argument_registers,
	.result_registers = {0, 1},
	.struct_result_size = 16,
	.decode = x86_decode,
	.store = x86_store,
	.relative_address = x86_relative_address,
	.jump_table = x86_jump_table,
	.entry_padding = x86_entry_padding,
	.assembler = X86_ASSEMBLER,
	.replay = {x86_describe, "flags", x86_facts, 0xf0c8, x86_thunks, 1, ALL_FACTS},
	.has_kprobes = true,
	.refusal = x86_refusal,
	.kernel = X86_KERNEL_TRAITS,
	.relocations = relocations,
};
