/* The instruction set of x86_64 and i386. The code's word size tells them apart. */
#pragma once

#include "arch/arch.h"

bool x86_decode(const struct code *code, size_t offset, struct instruction *instruction);
size_t x86_entry_padding(const struct code *code, size_t offset);
const char *x86_refusal(const struct code *code, size_t offset, uint32_t kernel_version);
