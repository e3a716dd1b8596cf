/* The architectures, for the table in arch.c. Everyone else finds them through arch.h. */
#pragma once

#include "arch/arch.h"

extern const struct arch arch_arm;
extern const struct arch arch_arm64;
extern const struct arch arch_i386;
extern const struct arch arch_mips;
extern const struct arch arch_mips64;
extern const struct arch arch_powerpc;
extern const struct arch arch_powerpc64_v1;
extern const struct arch arch_powerpc64_v2;
extern const struct arch arch_riscv32;
extern const struct arch arch_riscv64;
extern const struct arch arch_s390x;
extern const struct arch arch_x86_64;
