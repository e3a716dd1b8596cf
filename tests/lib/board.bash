# A guest with an ssh server. It is reached through one port on loopback, and reaches nothing itself.
# Load after guest and nfs.
# shellcheck shell=bash

# boot_board KERNEL [MODULE...]: in the current folder, with what board/ holds already.
boot_board() {
	local kernel=$1 port
	shift
	port=$(free_ports)
	mkdir -p board/root/.ssh
	ssh-keygen -q -t ed25519 -N '' -f key
	cp key.pub board/root/.ssh/authorized_keys
	printf '%s\n' 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/key" 'BatchMode yes' \
		'IdentityAgent none' "UserKnownHostsFile $PWD/hosts" 'StrictHostKeyChecking accept-new' \
		'KexAlgorithms curve25519-sha256' 'LogLevel error' >ssh_config
	export PROBEFS_SSH="ssh -F $PWD/ssh_config"
	copy_modules board "$kernel" virtio_pci virtio_net md4 "$@"
	copy_programs board dropbear

	QEMU_ARGS="-netdev user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:$port-:22
		-device virtio-net-pci,netdev=net,romfile= -device virtio-rng-pci -cpu qemu64,+rdrand" \
		BOOT_S=${BOOT_S:-1500} "$LIB/boot" "$kernel" "$ROOT/tests/boot/guest/board.sh" board/* >board.log 2>&1 3>&- &
	BOARD_PID=$!
	until $PROBEFS_SSH -o ConnectTimeout=2 root@board true 2>/dev/null; do
		kill -0 $BOARD_PID || fail "the board has stopped:" "$(<board.log)" || return
		sleep 0.5
	done
}

on_board() { $PROBEFS_SSH root@board "$@"; }

stop_board() { [[ ! ${BOARD_PID:-} ]] || { kill "$BOARD_PID" && wait "$BOARD_PID"; } || true; }

board_is_clean() {
	same "$(on_board 'cat /sys/kernel/tracing/kprobe_events; ls /sys/kernel/tracing/instances
		ls /tmp | grep probefs')" ''
}
