/* The instruction set of x86_64 and i386. The code's word size tells them apart. */
#pragma once

#include "arch/arch.h"

bool x86_decode(const struct code *code, size_t offset, struct instruction *instruction);
size_t x86_entry_padding(const struct code *code, size_t offset);
const char *x86_refusal(const struct code *code, size_t offset, uint32_t kernel_version);
const char *x86_uprobe_refusal(const struct code *code, size_t offset);

extern const struct forbidden_text x86_forbidden_text[];
extern const struct alternative_layout x86_alternatives[];

#define X86_KERNEL_TRAITS                                                            \
	{                                                                            \
		.forbidden = x86_forbidden_text, .program_counter = "ip",            \
		.uprobe_refusal = x86_uprobe_refusal, .probes_through_ftrace = true, \
		.alternatives = x86_alternatives, .universal_feature = 3 * 32 + 21,  \
		.pads_alternatives = true,                                           \
	}
