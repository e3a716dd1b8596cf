# A board with only busybox, and export-nfs at 10.0.2.100.
# shellcheck shell=sh
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh
# shellcheck source=tests/boot/guest/nfs-client.sh
. /nfs-client.sh

ENTRY=func/vfs_read/kprobe
server() { same "$(echo "$1" | { cat; sleep 1; } | nc 10.0.2.100 1)" 'done'; }

# records FILE PATTERN: loads FILE as the README does, and reads 777 bytes from /dev/zero.
records() {
	cat "$1" >"$T/kprobe_events"
	echo 1 >"$T/events/probe/enable"
	dd if=/dev/zero of=/dev/null bs=777 count=1
	echo 0 >"$T/events/probe/enable"
	has "$(cat "$T/trace")" "$2"
	: >"$T/trace"
	: >"$T/kprobe_events"
}

check_definitions() {
	for version in 3 4; do
		cd /mnt/$version || exit
		records $ENTRY ' vfs_read: .* count=777 '
		records $ENTRY,count,name=file.f_path.dentry.d_name.name:string 'count=777 name="zero"$'
		records 'query/kprobe/vfs_read n=count' ' n=777$'
		refuses 'No such file' cat $ENTRY,cuont
	done
}

check_apply() {
	has "$(/mnt/4/apply trace 'vfs_read count' -- dd if=/dev/zero of=/dev/null bs=777 count=1)" \
		' count=777$'
}

check_follow() {
	server follow
	for version in 3 4; do
		lacks "$(cat "/mnt/$version/build-id" "/mnt/$version/$ENTRY")" "$(head -n 1 /expected/other)"
		has "$(cat "/mnt/$version/query/kprobe/vfs_read count")" 'count=%r2:u32'
	done
	server rebuild
	for version in 3 4; do
		has "$(cat "/mnt/$version/query/kprobe/vfs_read count")" 'count=%r4:u64'
		same "$(cat "/mnt/$version/build-id" "/mnt/$version/$ENTRY")" "$(cat /expected/other)"
	done
}

for module in virtio_mmio virtio_net nfsv3 nfsv4; do modprobe $module; done
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
mkdir /mnt/3 /mnt/4
sh -e /mount-commands || exit
sit_deep "$(cat /expected/deep-path)"
run_checks definitions apply listing dropped_caches restart another_kernel follow
