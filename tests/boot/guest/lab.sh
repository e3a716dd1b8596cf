# One of three boards that have only busybox, and the same folder of kernels at /mnt.
# shellcheck shell=sh
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh

ID=$(cat /build-id)
# shellcheck disable=SC2012
has_all_kernels() { [ "$(ls /mnt/by-id | wc -l)" = 3 ] || ! sleep 0.5; }

check_missing() { refuses "build id $ID, which /mnt/by-id lacks" /mnt/apply trace vfs_read -- true; }

check_appear() {
	sleep 1 | nc 10.0.2.100 1
	eventually has_all_kernels
	same "$(cat "/mnt/by-release/$(uname -r)/build-id")" "$ID"
}

check_own_probes() {
	has "$(/mnt/apply trace vfs_read -- dd if=/dev/zero of=/dev/null bs=777 count=1)" \
		' vfs_read: .* count=777 '
	same "$(cat "$T/kprobe_events")" ''
}

check_other_probes() {
	for tree in /mnt/by-id/*; do [ "${tree##*/}" = "$ID" ] || other=$tree; done
	refuses "build id $ID, but these definitions are for ${other##*/}" \
		/mnt/apply add "$other/func/vfs_read"
}

for module in virtio_pci virtio_mmio virtio_net nfsv4; do modprobe $module; done
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
hostname "$(uname -m)"
sh /mount-command || exit
run_checks missing appear own_probes other_probes
