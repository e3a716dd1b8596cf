# Running scripts/export-nfs on loopback. Load after helpers.
# shellcheck shell=bash

need_ganesha() {
	PATH+=:/usr/sbin need ganesha.nfsd rpcbind || return
	((EUID == 0)) || cannot_run "an NFS server needs root"
}

# Prints a port that is free, as is the next one, and below those that connections are given.
free_ports() {
	local port
	while port=$((20000 + RANDOM % 5000 * 2)); do
		grep -qE ":($(printf '%04X|%04X' $port $((port + 1)))) " /proc/net/tcp* || break
	done
	echo $port
}

# start_export MOUNT [OPTION...]: sets EXPORT_PID, and EXPORT_LOG, which holds its output.
start_export() {
	NFS_PORT=${NFS_PORT:-$(free_ports)}
	EXPORT_LOG=$BATS_FILE_TMPDIR/export.log
	: >"$EXPORT_LOG"
	"$ROOT/scripts/export-nfs" --port "$NFS_PORT" "$@" >>"$EXPORT_LOG" 2>&1 3>&- &
	EXPORT_PID=$!
	await_export vers=3
}

# await_export PATTERN: until export-nfs's last line matches.
await_export() {
	until tail -n 1 "$EXPORT_LOG" | grep -q -e "$1"; do
		kill -0 "$EXPORT_PID" 2>/dev/null || fail "export-nfs ended:" "$(<"$EXPORT_LOG")" || return
		sleep 0.05
	done
}

stop_export() {
	local pid=${EXPORT_PID:-}
	EXPORT_PID=
	[[ ! $pid ]] || { kill "$pid" && wait "$pid"; }
}

# The commands that export-nfs has printed, for a guest of wire_guest.
mount_commands() { sed -n 's|127.0.0.1|10.0.2.100|; s|^ *mount |mount |p' "$EXPORT_LOG"; }

# wire_guest DEVICE COMMAND: sets QEMU_ARGS for a guest that has the export at 10.0.2.100, and makes
# the host run COMMAND by connecting to port 1 there. The guest's addresses stay inside QEMU, which
# runs a script in the current folder for each connection.
wire_guest() {
	local port forwards=''
	printf '#!/bin/bash\n%s\n' "$2" >port-1
	for port in "$NFS_PORT" $((NFS_PORT + 1)); do
		printf '#!/bin/sh\nexec nc 127.0.0.1 %d 2>/dev/null\n' "$port" >"port-$port"
	done
	chmod +x port-*
	for port in port-*; do forwards+=,guestfwd=tcp:10.0.2.100:${port#port-}-cmd:$PWD/$port; done
	export QEMU_ARGS="-netdev user,id=net,restrict=on$forwards -device $1,netdev=net"
}
