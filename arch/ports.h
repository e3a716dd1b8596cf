/* The architectures, for the table in ports.c. Everyone else finds them through arch.h. */
#pragma once

#include "arch/arch.h"

extern const struct arch arch_arc_compact;
extern const struct arch arch_arc_v2;
extern const struct arch arch_arm64;
extern const struct arch arch_arm;
extern const struct arch arch_csky;
extern const struct arch arch_i386;
extern const struct arch arch_loongarch64;
extern const struct arch arch_mips64;
extern const struct arch arch_mips;
extern const struct arch arch_parisc64;
extern const struct arch arch_parisc;
extern const struct arch arch_powerpc64_v1;
extern const struct arch arch_powerpc64_v2;
extern const struct arch arch_powerpc;
extern const struct arch arch_riscv32;
extern const struct arch arch_riscv64;
extern const struct arch arch_s390x;
extern const struct arch arch_sh;
extern const struct arch arch_sparc64;
extern const struct arch arch_x86_64;
extern const struct arch arch_xtensa;
