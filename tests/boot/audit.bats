#!/usr/bin/env bats
# A short run of the check of values in real kernel code.

load ../lib/helpers
load ../lib/guest

# The sample is small, and a compiler's mistake at one site can spoil several pairs. So the limit is
# wider than that of a full run.
@test "values in the kernel's own functions agree with the source and the registers" {
	local kernels
	mapfile -t kernels < <(chosen_kernels | grep -E '^(x86_64|arm)' | grep -vE 'clang|thumb')
	((${#kernels[@]})) || cannot_run "no chosen kernel is one of Debian's for x86_64, arm64 or arm"
	"$ROOT/scripts/audit" --functions 60 --one-in 1000 "${kernels[@]}"
}
