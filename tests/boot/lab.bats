#!/usr/bin/env bats
# One NFS export of a folder with kernels of three architectures. A board finds its own missing, and
# then has it put there. With PROBEFS_LONG=1 all three boot at once. The checks are in guest/lab.sh.

load ../lib/helpers
load ../lib/guest
load ../lib/nfs

# kernel:device
BOARDS=(s390x:virtio-net-ccw)
[[ ! ${PROBEFS_LONG:-} ]] || BOARDS+=('x86_64-cloud:virtio-net-pci,romfile=' arm:virtio-net-device)

# boot_client KERNEL DEVICE
boot_client() (
	local image
	image=$("$LIB/kernel" "$1")/vmlinux
	mkdir "$1" && cd "$1" || exit
	copy_modules board "$1" virtio_{pci,mmio,net} nfsv4
	mount_commands | grep vers=4 >board/mount-command
	"$PROBEFS" --cat "$image" build-id >board/build-id
	wire_guest "$2" "ln -s $(printf '%q ' "$image" "$BATS_FILE_TMPDIR/kernels/$1")"
	boot_checks "$1" "$1" "$BATS_TEST_DIRNAME/guest/lab.sh" board
)

setup_file() {
	local kernel board pid pids=()
	need_ganesha
	PATH+=:/usr/sbin need nc modprobe qemu-system-{arm,s390x,x86_64}
	cd "$BATS_FILE_TMPDIR" || return
	mkdir kernels
	for kernel in x86_64-cloud arm; do
		[[ ${PROBEFS_LONG:-} ]] || ln -s "$("$LIB/kernel" $kernel)/vmlinux" kernels/$kernel
	done
	unset DEBUGINFOD_URLS
	mount_tree kernels allow_other
	start_export "$MNT"
	for board in "${BOARDS[@]}"; do
		boot_client "${board%:*}" "${board#*:}" 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
}

teardown_file() {
	stop_export
	unmount_tree
}

all_passed() {
	local board
	for board in "${BOARDS[@]}"; do passed "${board%:*}" "$1"; done
}

@test "a board is told which build id is missing" { all_passed missing; }
@test "the kernels appear once they are put into the folder" { all_passed appear; }
@test "each board traces with its own kernel's probes" { all_passed own_probes; }
@test "a board refuses another board's probes" { all_passed other_probes; }
