#!/usr/bin/env bats
# export-nfs on loopback, read with libnfs. tests/boot/nfs.bats has real clients.

load ../lib/helpers
load ../lib/nfs

setup_file() {
	need_ganesha
	need nfs-cat
	build_kernel "$BATS_FILE_TMPDIR/image" x86_64 apply/counter.c
	mount_tree "$BATS_FILE_TMPDIR/image" allow_other
}

teardown() { stop_export; }
teardown_file() { unmount_tree; }

read_over_nfs() { nfs-cat "nfs://127.0.0.1/probes/$1?version=4&nfsport=$NFS_PORT"; }

# Prints the addresses that listen on the export's ports, as /proc/net spells them.
listeners() {
	awk -v ports="$(printf ':(%04X|%04X)$' "$NFS_PORT" $((NFS_PORT + 1)))" \
		'$2 ~ ports && ($4 == "0A" || FILENAME ~ /udp/) { sub(/:.*/, "", $2); print $2 }' \
		/proc/net/{tcp,udp}*
}

@test "serves the tree on loopback only, and leaves nothing behind" {
	mkdir "$BATS_TEST_TMPDIR/tmp"
	TMPDIR=$BATS_TEST_TMPDIR/tmp start_export "$MNT"
	same "$(read_over_nfs func/count_down/kprobe)" "$(<"$MNT/func/count_down/kprobe")"
	same "$(listeners | grep -cE '(0100007F|7F000001)$') of $(listeners | wc -l)" '2 of 2'

	run -1 "$ROOT/scripts/export-nfs" --port "$NFS_PORT" "$MNT"
	[[ $output == *'a free --port' ]]

	stop_export
	same "$(listeners && ls -A "$BATS_TEST_TMPDIR/tmp")" ''
}

@test "serves only the clients named" {
	start_export --clients 127.0.0.2 "$MNT"
	run ! read_over_nfs build-id
}

@test "explains what it cannot do" {
	run -2 "$ROOT/scripts/export-nfs" --address 192.0.2.1 "$BATS_TEST_TMPDIR"
	[[ $output == *'say with --clients'* ]]
	run -2 "$ROOT/scripts/export-nfs" --clients '*; }' "$BATS_TEST_TMPDIR"
	[[ $output == *'--clients takes addresses'* ]]
	run -1 "$ROOT/scripts/export-nfs" "$BATS_TEST_TMPDIR"
	[[ $output == *'no probefs tree'* ]]
}
