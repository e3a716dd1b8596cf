#!/usr/bin/env bats
# A short run of the check of line events, on failing system calls whose exits are in a table.

load ../lib/helpers
load ../lib/guest

@test "a failing call shows the exit that it took, no other, and its lines in order" {
	local kernels
	mapfile -t kernels < <(PROBEFS_KERNELS=${PROBEFS_KERNELS:-x86_64-cloud arm} chosen_kernels |
		grep -xE 'x86_64(-cloud)?|arm64|arm')
	((${#kernels[@]})) || cannot_run "no chosen kernel is a 6.1 for x86_64, arm64 or arm"
	"$ROOT/tests/long/exits" --short "${kernels[@]}"
}
