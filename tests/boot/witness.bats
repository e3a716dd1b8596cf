#!/usr/bin/env bats
# Short runs of the two checks of values that docs/measurements.md reports at length.

load ../lib/helpers
load ../lib/guest

@test "generated programs record their own variables' values" {
	local kernel
	for kernel in $(chosen_kernels); do
		"$ROOT/tests/long/witness" --programs 1 "$kernel"
	done
}

@test "what perf offers is offered, or shown to be wrong" {
	need perf gdb-multiarch
	"$ROOT/tests/long/compare" --points 20 arm
}
