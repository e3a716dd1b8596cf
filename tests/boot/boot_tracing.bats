#!/usr/bin/env bats
# Probes that fire while the kernel boots: from bootconfig where it has that, else from cmdline.

load ../lib/helpers
load ../lib/guest

teardown() { unmount_tree; }

# boot_and_record KERNEL: leaves the trace in $TRACE, and the kernel's own list of its initcalls.
boot_and_record() {
	TRACE=$BATS_TEST_TMPDIR/trace
	# shellcheck disable=SC2016
	echo 'cat $T/trace; dmesg | grep "] calling  "' >"$BATS_TEST_TMPDIR/script"
	BOOT_ARGS="initcall_debug printk.time=1 log_buf_len=2M $BOOT_ARGS" \
		"$LIB/boot" "$1" "$BATS_TEST_TMPDIR/script" >"$TRACE"
}

# no_initcall_is_lost FIRST: every initcall after FIRST, which starts the tracing, is recorded.
no_initcall_is_lost() {
	local called recorded
	# With link-time optimisation, each initcall is a stub named after it.
	called=$(sed -n 's/.*calling  \([^+]*\)+.*/\1/p' "$TRACE" | sed -E "0,/^(__initstub_.*)?$1([0-9]s?)?\$/d")
	recorded=$(sed -n 's/.* do_one_initcall.* fn=\([^+]*\)+.*/\1/p' "$TRACE")
	(($(wc -l <<<"$called") > 20))
	diff <(echo "$called") <(echo "$recorded")
}

fired() { grep -Eq -e "$1" "$TRACE" || fail "nothing matches $1 in:" "$(grep eaccess "$TRACE")"; }

@test "an __init function's entry, line and return fire, and no initcall is lost" {
	local kernel folder line points first
	for kernel in $(PROBEFS_KERNELS=${PROBEFS_KERNELS:-x86_64-cloud arm} chosen_kernels); do
		echo "on $kernel"
		folder=$("$LIB/kernel" "$kernel")
		mount_tree "$folder/vmlinux"
		[[ ! -e $MNT/func/init_eaccess/kprobe ]]
		# Line 9 follows the second call that sets `error`.
		line=func/init_eaccess/line/9/cmdline,as=eaccess_line,error
		points=('func/do_one_initcall/cmdline,fn:symbol' 'init_eaccess filename:string' "$line")
		[[ $kernel == riscv64 ]] || points+=(init_eaccess/return) # it has no return probes

		if grep -qx CONFIG_BOOTTIME_TRACING=y "$folder/config"; then
			"$MNT/apply" bootconfig "${points[@]}" >"$BATS_TEST_TMPDIR/bootconfig"
			BOOT_ARGS='' BOOTCONFIG=$BATS_TEST_TMPDIR/bootconfig boot_and_record "$kernel"
			first=trace_boot_init
		else
			grep -q CONFIG_BOOTTIME_TRACING "$MNT/func/init_eaccess/why"
			BOOT_ARGS=$("$MNT/apply" cmdline "${points[@]}") boot_and_record "$kernel"
			first=init_kprobe_trace
		fi
		unmount_tree

		fired ' init_eaccess.* filename="/init"$'
		fired ' eaccess_line: .* error=0$'
		[[ $kernel == riscv64 ]] || fired ' init_eaccess__return: .* ret=0$'
		no_initcall_is_lost $first
	done
}

@test "one cmdline file loses no initcall without apply's help" {
	local image
	image=$("$LIB/kernel" x86_64-cloud)/vmlinux
	# On a busy host the guest distrusts its TSC, and a change of the clock erases the buffer.
	BOOT_ARGS="trace_clock=local $("$PROBEFS" --cat "$image" func/do_one_initcall/cmdline,fn:symbol)" \
		boot_and_record x86_64-cloud
	no_initcall_is_lost init_kprobe_trace
}

@test "lines at one address fire in their order during boot, too" {
	local kernel folder shown
	for kernel in $(PROBEFS_KERNELS=${PROBEFS_KERNELS:-x86_64-cloud} chosen_kernels); do
		folder=$("$LIB/kernel" "$kernel")
		if grep -qx CONFIG_BOOTTIME_TRACING=y "$folder/config"; then
			"$PROBEFS" --cat "$folder/vmlinux" func/init_eaccess/lines/bootconfig,%none >"$BATS_TEST_TMPDIR/bootconfig"
			BOOT_ARGS=trace_clock=local BOOTCONFIG=$BATS_TEST_TMPDIR/bootconfig boot_and_record "$kernel"
		else
			BOOT_ARGS=$("$PROBEFS" --cat "$folder/vmlinux" func/init_eaccess/lines/cmdline,%none) \
				boot_and_record "$kernel"
		fi
		shown=$(grep -oP 'init_eaccess_L\K[0-9]+' "$TRACE")
		(($(wc -l <<<"$shown") > 4))
		same "$shown" "$(sort -n <<<"$shown")"
	done
}

@test "why warns of an initcall that runs before tracing starts" {
	local image
	image=$("$LIB/kernel" x86_64-cloud)/vmlinux
	"$PROBEFS" --cat "$image" func/init_zero_pfn/why | grep -i 'before.*tracing'
	run -1 grep -i 'before.*tracing' <("$PROBEFS" --cat "$image" func/init_eaccess/why)
}

@test "the kernel's bootconfig tool takes joined files, and apply's" {
	local tool joined=$BATS_TEST_TMPDIR/joined applied=$BATS_TEST_TMPDIR/applied points file
	tool=$("$LIB/kernel" bootconfig)/bootconfig
	mount_tree "$("$LIB/kernel" x86_64-cloud)/vmlinux"
	cd "$MNT"
	points=(func/vfs_{read,write,statx}{,/return,/lines} func/init_eaccess/line/* func/do_mount/line/*)
	mapfile -t points < <(find "${points[@]}" -maxdepth 1 -name bootconfig)
	cat "${points[@]}" >"$joined"
	./apply bootconfig "${points[@]}" >"$applied"

	for file in "$joined" "$applied"; do
		"$tool" -l "$file" | grep '^ftrace\.event\.' | sort >"$file.keys"
	done
	diff "$joined.keys" "$applied.keys"
	(($(grep -c '\.probes = ' "$joined.keys") >= ${#points[@]}))
	same "$(grep -c '\.enable = ' "$joined.keys")" "$(grep -c '\.probes = ' "$joined.keys")"
	grep -q 'vfs_read__return.probes = "vfs_read.*%return ' "$joined.keys"

	./apply bootconfig --filter 'comm == "init"' --trigger stacktrace vfs_read >"$applied"
	"$tool" -l "$applied" | grep -F "vfs_read.filter = 'comm == \"init\"'"
}
