#include "arch/ports.h"

/* clang-format off */
static const struct arch *const architectures[] = {
	&arch_x86_64, &arch_i386,
	&arch_arc_compact, &arch_arc_v2,
	&arch_arm,
	&arch_arm64,
	&arch_csky,
	&arch_loongarch64,
	&arch_mips, &arch_mips64,
	&arch_parisc, &arch_parisc64,
	&arch_powerpc, &arch_powerpc64_v1, &arch_powerpc64_v2,
	&arch_riscv32, &arch_riscv64,
	&arch_s390x,
	&arch_sh,
	&arch_sparc64,
	&arch_xtensa,
};
/* clang-format on */

const struct arch *arch_at(size_t index)
{
	return index < sizeof(architectures) / sizeof(architectures[0]) ? architectures[index]
									: NULL;
}
