/* The architectures, for the table in arch.c. Everyone else finds them through arch.h. */
#pragma once

#include "arch/arch.h"

extern const struct arch arch_arm;
extern const struct arch arch_arm64;
extern const struct arch arch_i386;
extern const struct arch arch_x86_64;
