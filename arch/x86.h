/* The instruction set of x86_64 and i386. The code's word size tells them apart. */
#pragma once

#include "arch/arch.h"

bool x86_decode(const struct code *code, size_t offset, struct instruction *instruction);
struct store x86_store(const struct code *code, size_t offset);
bool x86_relative_address(const struct code *code, size_t offset, uint64_t *address);
bool x86_jump_table(const struct code *code, const struct lead_up *jump, struct jump_table *table);
size_t x86_entry_padding(const struct code *code, size_t offset);

void x86_describe(const struct code *code, size_t offset, struct deeds *deeds);
uint8_t x86_facts(uint64_t flags, unsigned number);
extern const struct thunk x86_thunks[];

/* How x86 kernels differ in their kprobes. */
enum x86_quirk {
	/* It emulates transfers of control, where older ones single-step them. */
	X86_EMULATES = 1 << 0,
	/* It takes these calls to be five bytes long. */
	X86_MISMEASURES_DIRECT_CALLS = 1 << 1,
	X86_MISMEASURES_INDIRECT_CALLS = 1 << 2,
	X86_MISJUDGES_JLE = 1 << 3,
	/* On its way from the symbol to the probe, it gives up at an int3. */
	X86_STOPS_AT_INT3 = 1 << 4,
	/* At boot, a jump to a thunk may become a shorter instruction and int3s. */
	X86_PADS_THUNK_JUMPS = 1 << 5,
};

uint32_t x86_find_quirks(const struct kernel_view *kernel);
const char *x86_hazard(const struct code *code, size_t offset, uint32_t quirks);
const char *x86_refusal(const struct code *code, size_t offset, uint32_t quirks);
const char *x86_uprobe_refusal(const struct code *code, size_t offset);

bool x86_rename_register(char *name, bool had_prefix);

#define X86_ASSEMBLER                          \
	{                                      \
		x86_rename_register, '$', true \
	}

extern const struct forbidden_text x86_forbidden_text[];
extern const struct alternative_layout x86_alternatives[];

#define X86_KERNEL_TRAITS                                                               \
	{                                                                               \
		.find_quirks = x86_find_quirks, .hazard = x86_hazard, .detour_size = 5, \
		.forbidden = x86_forbidden_text, .program_counter = "ip",               \
		.uprobe_refusal = x86_uprobe_refusal, .probes_through_ftrace = true,    \
		.alternatives = x86_alternatives, .universal_feature = 3 * 32 + 21,     \
		.pads_alternatives = true,                                              \
	}
