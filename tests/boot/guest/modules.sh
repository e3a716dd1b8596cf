# A real module, loop, whose points are in /probes.
# shellcheck shell=sh
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh

check_loading() {
	hits=$(/apply trace --force /loading -- modprobe loop)
	has "$hits" ' loop__loop_init[a-z0-9_]*: '
	has "$hits" ' loop__loop_init__return[a-z0-9_]*: .* ret=0$'
	same "$(cat "$T/kprobe_events")" ''
}

check_loop() {
	modprobe loop
	truncate -s 1M /tmp/disk
	while read -r line; do echo "$line" >>"$T/kprobe_events"; done </probes
	echo 1 >"$T/events/probe/enable"
	losetup -o 4608 /dev/loop0 /tmp/disk
	echo 0 >"$T/events/probe/enable"
	hits=$(cat "$T/trace")
	has "$hits" ' info_lo_offset=4608$'
	has "$hits" ' loop__lo_ioctl__return: .* ret=0$'
	# All of the driver's requests are 0x4c00 to 0x4cff.
	has "$hits" ' loop__lo_ioctl: .* cmd=194[5-9][0-9] '
	has "$hits" ' raw: .* arg3=194[5-9][0-9]$'
	has "$hits" ' loop__lo_ioctl_L[1-9].* cmd='
	lacks "$(echo "$hits" | grep -o ' cmd=[0-9]*' | grep -v '=194[5-9][0-9]$')" .
}

run_checks loading loop
