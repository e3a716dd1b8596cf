# The points in /probes, which were made from BTF.
# shellcheck shell=sh
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh

check_values() {
	modprobe loop
	truncate -s 1M /tmp/disk
	while read -r line; do echo "$line" >>"$T/kprobe_events"; done </probes
	echo 1 >"$T/events/probe/enable"
	dd if=/tmp/disk of=/dev/null bs=1237 count=1 2>/dev/null
	losetup -o 4608 /dev/loop0 /tmp/disk
	echo 0 >"$T/events/probe/enable"
	hits=$(cat "$T/trace")
	has "$hits" ' rd: .* name="disk" count=1237$'
	has "$hits" ' vfs_read__return: .* ret=1237$'
	has "$hits" ' cmd=194[5-9][0-9] bdev_bd_disk_disk_name="loop0"$'
	has "$hits" ' info_lo_offset=4608$'
}

run_checks values
