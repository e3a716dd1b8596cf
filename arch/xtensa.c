/* Linux has no probes here, so this is only what it takes to browse an image. */
#include <elf.h>

#include "arch/decoding.h"
#include "arch/ports.h"

static const struct register_name registers[] = {NUMBERED_0_TO_15("a"), {0}};

/* The assembler may leave an addend in the field itself. */
static const struct relocation_type relocations[] = {{1 /* R_XTENSA_32 */, RELOCATE_ADD, 32}, {0}};

const struct arch arch_xtensa = {
	.name = "xtensa",
	.machine = EM_XTENSA,
	.word_size = 4,
	.registers = registers,
	.stack_pointer = 1,
	.link_register = 0,
	.result_registers = {2, 3},
	.kernel = {.lacks_uprobes = true},
	.relocations = relocations,
};
