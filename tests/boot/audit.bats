#!/usr/bin/env bats
# Short runs of the check of values in real kernel code.

load ../lib/helpers
load ../lib/guest

setup() {
	mapfile -t kernels < <(chosen_kernels | grep -E '^(x86_64|arm)' | grep -vE 'clang|thumb')
	((${#kernels[@]})) || cannot_run "no chosen kernel is one of Debian's for x86_64, arm64 or arm"
}

# The sample is small, and a compiler's mistake at one site can spoil several pairs. So the limit is
# wider than that of a full run.
@test "values in the kernel's own functions agree with the source and the registers" {
	local sampled=("${kernels[@]}")
	[[ ${PROBEFS_KERNELS:-} ]] || sampled=(arm64)
	"$ROOT/tests/long/audit" --functions 50 --one-in 1000 "${sampled[@]}"
}

@test "no value is wrong in functions whose DWARF misleads" {
	local functions=(
		security_prepare_creds show_map_vma move_addr_to_user # paths join at a line's address
		ksys_write desc_read generic_update_time inet_twsk_alloc # a load of two registers
		vfs_rename newary raw_sendmsg                            # one register for the whole function
		fib6_walk                                                # a register that is used again
		next_zone kernfs_fop_readdir                             # conditional instructions
		alloc_file_clone tcp_v4_connect                          # a slot that is filled later
		sock_sendpage shmem_enabled_show                         # a closing brace that comes early
	)
	"$ROOT/tests/long/audit" --only "$(IFS=, && echo "${functions[*]}")" --one-in 1000000 "${kernels[@]}"
}
