# probefs, the kernel's NFS server and its client, all in one guest that has only loopback.
# shellcheck shell=sh
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh
# shellcheck source=tests/boot/guest/nfs-client.sh
. /nfs-client.sh

PATH=/usr/local/bin:$PATH
ENTRY=$(cat /expected/entry-path)

export_tree() { probefs -o allow_other "$1" /srv/probes && exportfs -r; }

# While nothing is exported the server refuses its clients, so it stops first.
replace_tree() {
	rpc.nfsd 0
	exportfs -ua
	exportfs -f
	umount /srv/probes
	export_tree "$1"
	start_nfsd
}

start_nfsd() { rpc.nfsd --no-udp --grace-time 10 --lease-time 10 2; }

server() {
	case $1 in
	drop) exportfs -f && forget ;;
	restart) replace_tree /first ;;
	swap) replace_tree /second ;;
	esac
}

check_unlisted_files() {
	for version in 3 4; do
		for path in "$ENTRY,as=other" "query/kprobe/$(basename "${ENTRY%/*}")%return"; do
			has "$(cat "/mnt/$version/$path")" '^[pr]:probe/'
			cmp "/mnt/$version/$path" "/srv/probes/$path"
		done
	done
}

check_quiet_kernel() { lacks "$(dmesg)" 'WARNING|non-standard errno'; }

for module in fuse nfsd nfsv3 nfsv4; do modprobe $module; done
ip link set lo up
sysctl -qw fs.leases-enable=0
mkdir -p /srv/probes /mnt/3 /mnt/4 /run/rpcbind /var/lib/nfs/v4recovery
ln -s /run /var/run
touch /var/lib/nfs/etab /var/lib/nfs/rmtab
mount -t nfsd nfsd /proc/fs/nfsd
rpcbind
export_tree /first
rpc.mountd
start_nfsd
mount -t nfs -o ro,vers=3,nolock,tcp 127.0.0.1:/srv/probes /mnt/3 || exit
mount -t nfs -o ro,vers=4.1 127.0.0.1:/srv/probes /mnt/4 || exit
sit_deep "$(cat /expected/deep-path)"
run_checks unlisted_files listing dropped_caches restart another_kernel quiet_kernel
