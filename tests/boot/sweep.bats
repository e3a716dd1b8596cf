#!/usr/bin/env bats
# Real kernels take every line that is given out, little that is withheld, and survive them armed.

load ../lib/helpers
load ../lib/guest

@test "a sample of functions, returns and lines" {
	local kernel
	for kernel in $(chosen_kernels); do
		"$ROOT/tests/long/sweep" --functions 120 --lines 15 "$kernel"
	done
}

@test "each form of instruction that a workload runs, and the lines of some functions" {
	local kernel
	for kernel in $(PROBEFS_KERNELS=${PROBEFS_KERNELS:-x86_64-cloud} chosen_kernels); do
		"$ROOT/tests/long/forms" --functions 10 --arm called "$kernel"
	done
}

@test "on s390x, what only QEMU cannot step is accepted too" {
	"$ROOT/tests/long/sweep" -o machine=real --no-arm --functions 120 --lines 15 s390x
}

@test "on s390x, a point is cut to the kernel's room for probes, which ftrace calls do not use" {
	local image
	image=$("$LIB/kernel" s390x)/vmlinux
	cd "$BATS_TEST_TMPDIR"
	"$PROBEFS" -o machine=real --cat "$image" func/spin_lock/kprobe >inlined
	"$PROBEFS" -o no_inlines --cat "$image" 'query/kprobe/n*' >entries
	"$PROBEFS" -o machine=real --cat "$image" func/spin_lock/why >reasons
	contains "$(<reasons)" 'holds probes at only 682 addresses'
	sed -n 's/.*room for probes; withheld: p:[^ ]*/p:more/p' reasons | head -n 1 >one_more
	(($(grep -c '+0 ' entries) > 682))
	cat >script <<-'END'
		cat /entries >$T/kprobe_events && echo entries
		cat /inlined >$T/kprobe_events && echo inlined
		cat /one_more 2>&1 >>$T/kprobe_events | grep -o 'Cannot allocate memory'
	END
	same "$("$LIB/boot" s390x script entries inlined one_more)" $'entries\ninlined\nCannot allocate memory'
}

@test "arm's may_open warns of its merged return -EACCES" {
	local image source
	image=$("$LIB/kernel" arm)/vmlinux
	source=$("$PROBEFS" --cat "$image" func/may_open/source)
	same "$(awk '$2 == "*!" { print $1 }' <<<"$source" | grep -x 17)" 17
	contains "$("$PROBEFS" --cat "$image" func/may_open/line/17/why)" 'merged with equal statements'
}
