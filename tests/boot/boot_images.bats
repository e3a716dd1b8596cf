#!/usr/bin/env bats
# Kernels without their vmlinux: what they give is taken, and records the right values.

load ../lib/helpers
load ../lib/guest

@test "a boot image alone" {
	local kernel
	for kernel in $(PROBEFS_KERNELS=${PROBEFS_KERNELS:-arm64} chosen_kernels); do
		"$ROOT/tests/long/boot-images" --functions 300 --returns 50 --no-arm "$kernel"
	done
}

@test "a snapshot that busybox has made" {
	local kernel
	for kernel in $(PROBEFS_KERNELS=${PROBEFS_KERNELS:-x86_64-cloud} chosen_kernels); do
		"$ROOT/tests/long/boot-images" --snapshot --functions 300 --returns 50 --no-arm "$kernel"
	done
}
