#!/usr/bin/env bats
# Real kernels take every line that is given out, little that is withheld, and survive them armed.

load ../lib/helpers
load ../lib/guest

@test "a sample of functions, returns and lines" {
	local kernel
	for kernel in $(chosen_kernels); do
		"$ROOT/scripts/sweep" --functions 120 --lines 15 "$kernel"
	done
}

@test "on s390x, what only QEMU cannot step is accepted too" {
	"$ROOT/scripts/sweep" -o machine=real --no-arm --functions 120 --lines 15 s390x
}

@test "arm's may_open warns of its merged return -EACCES" {
	local image source
	image=$("$LIB/kernel" arm)/vmlinux
	source=$("$PROBEFS" --cat "$image" func/may_open/source)
	same "$(awk '$2 == "*!" { print $1 }' <<<"$source" | grep -x 17)" 17
	contains "$("$PROBEFS" --cat "$image" func/may_open/line/17/why)" 'merged with equal statements'
}
