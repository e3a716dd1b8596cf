#include <elf.h>

#include "arch/ports.h"
#include "arch/x86.h"

/* clang-format off */
static const struct register_name registers[] = {
	{0, "ax"}, {1, "cx"}, {2, "dx"}, {3, "bx"}, {4, "sp"}, {5, "bp"}, {6, "si"}, {7, "di"},
	{NO_REGISTER, "ip"}, {NO_REGISTER, "flags"}, {NO_REGISTER, "cs"}, {NO_REGISTER, "ss"},
	{NO_REGISTER, "ds"}, {NO_REGISTER, "es"}, {NO_REGISTER, "fs"}, {NO_REGISTER, "gs"},
	{NO_REGISTER, "orig_ax"}, {0},
};
/* clang-format on */

static const uint16_t argument_registers[] = {0, 2, 1, NO_REGISTER};

static const struct relocation_type relocations[] = {
	{R_386_32, RELOCATE_ABSOLUTE, 32},
	{R_386_PC32, RELOCATE_RELATIVE, 32},
	{R_386_PLT32, RELOCATE_RELATIVE, 32},
	{R_386_RELATIVE, RELOCATE_BASE, 32},
	{0},
};

const struct arch arch_i386 = {
	.name = "i386",
	.machine = EM_386,
	.convention = &convention_i386,
	.word_size = 4,
	.registers = registers,
	.stack_pointer = 4,
	.link_register = NO_REGISTER,
	.argument_registers = argument_registers,
	.result_registers = {0, 2},
	/* Only with -freg-struct-return, which kernels use and programs do not. */
	.struct_result_size = 0,
	.decode = x86_decode,
	.store = x86_store,
	.jump_table = x86_jump_table,
	.entry_padding = x86_entry_padding,
	.may_pass_on_stack = true,
	.assembler = X86_ASSEMBLER,
	.replay = {x86_describe, "flags", x86_facts, 0xf8, x86_thunks, 1, ALL_FACTS},
	.has_kprobes = true,
	.refusal = x86_refusal,
	.kernel = X86_KERNEL_TRAITS,
	.relocations = relocations,
};
