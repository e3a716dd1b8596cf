#!/usr/bin/env bats
# One of Debian's modules, loaded: its probes record true values, and all of them are taken.

load ../lib/helpers
load ../lib/guest

teardown() { unmount_tree; }

# Those that are built here have no modules.
kernels_with_modules() {
	local kernel
	for kernel in $(chosen_kernels); do
		[[ ! -d $("$LIB/kernel" "$kernel")/root ]] || echo "$kernel"
	done
}

@test "the loop driver shows its init function, and records the offset that losetup gives it" {
	local kernel folder points=('func/loop_set_status_from_info/kprobe,info.lo_offset')
	points+=(func/lo_ioctl/kprobe func/lo_ioctl/return/kprobe "func/lo_ioctl/kprobe,as=raw,\$arg3:u32")
	for kernel in $(kernels_with_modules); do
		folder=$BATS_TEST_TMPDIR/$kernel
		mount_tree "$("$LIB/kernel" "$kernel")/vmlinux" \
			"modules=$("$LIB/kernel" "$kernel")/root" "debuginfo=$("$LIB/kernel" "$kernel" loop)"
		copy_modules "$folder" "$kernel" loop
		(cd "$MNT/module/loop" && cat "${points[@]}" func/lo_ioctl/lines/kprobe,+cmd) >"$folder/probes"
		cp "$MNT/apply" "$folder"
		"$MNT/apply" save loop:loop_init{,%return}' %loading' >"$folder/loading"
		unmount_tree
		boot_checks "$kernel" "$kernel" "$BATS_TEST_DIRNAME/guest/modules.sh" "$folder"
		passed "$kernel" loading
		passed "$kernel" loop
	done
}

@test "every function and line of a module is accepted" {
	local kernel
	for kernel in $(PROBEFS_KERNELS=${PROBEFS_KERNELS:-arm64 s390x} kernels_with_modules); do
		"$ROOT/tests/long/sweep" --module loop --functions 60 --lines 15 "$kernel"
	done
}
