# The kernels that tests can boot: one row each. See docs/testing.md.
# shellcheck shell=bash

# The series is a version of Linux in Debian 12, or another release, for its
# newest kernel. A flavour of `-` marks a kernel that compile-kernel builds.
#       name            series   Debian  flavour     console  QEMU
KERNEL_ROWS='
	x86_64          6.1      amd64   amd64       ttyS0    x86_64 -cpu qemu64
	x86_64-cloud    6.1      amd64   cloud-amd64 ttyS0    x86_64 -cpu qemu64
	x86_64-6.12     6.12     amd64   cloud-amd64 ttyS0    x86_64 -cpu qemu64
	x86_64-clang    6.12     amd64   -           ttyS0    x86_64 -cpu qemu64
	i386            6.1      i386    686         ttyS0    i386
	arm             6.1      armhf   armmp       ttyAMA0  arm -M virt,highmem=off
	arm-thumb       6.12     armhf   -           ttyAMA0  arm -M virt,highmem=off
	arm64           6.1      arm64   arm64       ttyAMA0  aarch64 -M virt -cpu cortex-a57
	s390x           6.1      s390x   s390x       ttysclp0 s390x
	ppc64le         6.1      ppc64el powerpc64le hvc0     ppc64 -M pseries,x-vof=on -vga none
	mipsel          6.1      mipsel  4kc-malta   ttyS0    mipsel -M malta -vga none
	riscv64         6.12     riscv64 -           ttyS0    riscv64 -M virt
	x86_64-bullseye bullseye amd64   cloud-amd64 ttyS0    x86_64 -cpu qemu64
	x86_64-sid      sid      amd64   cloud-amd64 ttyS0    x86_64 -cpu qemu64
	arm-sid         sid      armhf   armmp       ttyAMA0  arm -M virt,highmem=off
	arm64-sid       sid      arm64   arm64       ttyAMA0  aarch64 -M virt -cpu cortex-a57
	s390x-sid       sid      s390x   s390x       ttysclp0 s390x
	ppc64le-sid     sid      ppc64el powerpc64le hvc0     ppc64 -M pseries,x-vof=on -vga none
	riscv64-sid     sid      riscv64 riscv64     ttyS0    riscv64 -M virt
'

export PROBEFS_CACHE=${PROBEFS_CACHE:-$HOME/.cache/probefs}

# describe_kernel NAME: sets series, debian_arch, flavour, console and qemu.
# shellcheck disable=SC2034
describe_kernel() {
	local row_name
	while read -r row_name series debian_arch flavour console qemu; do
		[[ $row_name && $row_name == "$1" ]] && return
	done <<<"$KERNEL_ROWS"
	echo "unknown kernel '$1'; there are: $(all_kernels | xargs)" >&2
	return 2
}

all_kernels() {
	awk 'NF { print $1 }' <<<"$KERNEL_ROWS"
}

# The kernels that booted tests use: those of PROBEFS_KERNELS, which may be `all`, else CI's.
chosen_kernels() {
	case ${PROBEFS_KERNELS:-} in
	all) all_kernels ;;
	'') printf '%s\n' x86_64-cloud arm64 arm s390x ;;
	*) tr -s ', ' '\n' <<<"$PROBEFS_KERNELS" ;;
	esac
}
