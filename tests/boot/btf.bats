#!/usr/bin/env bats
# Definitions from BTF alone record true values, in the kernel and in a module.

load ../lib/helpers
load ../lib/guest

teardown() { unmount_tree 'has no DWARF'; }

@test "vfs_read records a file's name and a count, and the loop driver an offset" {
	local kernel folder root
	unset DEBUGINFOD_URLS
	need eu-strip
	for kernel in $(chosen_kernels); do
		root=$("$LIB/kernel" "$kernel") folder=$BATS_TEST_TMPDIR/$kernel
		grep -qx CONFIG_DEBUG_INFO_BTF_MODULES=y "$root/config" || continue
		copy_modules "$folder" "$kernel" loop
		eu-strip --strip-debug -o "$folder.vmlinux" "$root/vmlinux"
		mount_tree "$folder.vmlinux" "modules=$folder"
		same "$(find "$MNT/file" "$MNT/module/loop/file" -mindepth 1 -maxdepth 1)" ''
		(cd "$MNT" && cat func/vfs_read/kprobe,as=rd,name=file.f_path.dentry.d_name.name:string,count \
			func/vfs_read/return/kprobe module/loop/func/lo_ioctl/kprobe,cmd,bdev.bd_disk.disk_name:string \
			module/loop/func/loop_set_status_from_info/kprobe,info.lo_offset) >"$folder/probes"
		unmount_tree 'has no DWARF'
		boot_checks "$kernel" "$kernel" "$BATS_TEST_DIRNAME/guest/btf.sh" "$folder"
		passed "$kernel" values
		return
	done
	cannot_run "none of the chosen kernels has BTF"
}
