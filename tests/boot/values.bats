#!/usr/bin/env bats
# Real kernels record the values that guest/values.sh sets up: one boot for each kernel.

load ../lib/helpers
load ../lib/guest

SCRIPT=$BATS_TEST_DIRNAME/guest/values.sh

# copy_probes FOLDER: the files that the guest's script names; for an absent one, its `why`.
copy_probes() (
	cd "$MNT" || exit
	# shellcheck disable=SC2013 # some are globs
	for path in $(grep -oE 'func/[^ ]+' "$SCRIPT"); do
		[[ -e $path ]] || path=${path/kprobe/why}
		install -D "$path" "$1/$path"
	done
)

setup_file() {
	local kernel
	for kernel in $(chosen_kernels); do
		mount_tree "$("$LIB/kernel" "$kernel")/vmlinux"
		copy_probes "$BATS_FILE_TMPDIR/$kernel/tree"
		unmount_tree
		boot_checks "$kernel" "$kernel" "$SCRIPT" "$BATS_FILE_TMPDIR/$kernel" || true
	done
}

teardown_file() { unmount_tree; }

everywhere() {
	local kernel failures=()
	for kernel in $(chosen_kernels); do
		passed "$kernel" "$1" || failures+=("$kernel")
	done
	((${#failures[@]} == 0)) || fail "failed on: ${failures[*]}"
}

@test "an entry records its parameter" { everywhere parameter; }
@test "a return records its value, unless the kernel has no return probes" { everywhere return_value; }
@test "all lines of a function agree on a variable that does not change" { everywhere lines; }
@test "an inlined function fires" { everywhere inlined; }
@test "member chains record 16, 32 and 64 bits" { everywhere members; }
@test "a kernel string" { everywhere kernel_string; }
@test "a user string" { everywhere user_string; }
@test "neighbouring bitfields" { everywhere bitfields; }
@test "a global, another file's static, and a string inside a global" { everywhere globals; }
@test "the caller is the same at the entry and on every line" { everywhere caller; }
