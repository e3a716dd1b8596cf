# Sets values up, and looks for them in the trace. Each word here that starts with func/ is copied
# from the mounted tree to /tree, by values.bats.
# shellcheck shell=sh
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh

# record ACTION FILE...: sets `hits` to the events of these files' probes while ACTION runs.
record() {
	action=$1
	shift
	echo 0 >"$T/events/enable"
	: >"$T/kprobe_events"
	: >"$T/trace"
	[ -e "$1" ] || cat "${1%%/kprobe*}/why${1#*/kprobe}"
	cat "$@" >>"$T/kprobe_events"
	echo 1 >"$T/events/probe/enable"
	"$action"
	echo 0 >"$T/events/probe/enable"
	hits=$(grep -v '^#' "$T/trace")
}

# values COMMAND FIELD: the different values that a field had in that command's events.
values() {
	echo "$hits" | grep "^ *$1-" | grep -o " $2=[^ ]*" | cut -d = -f 2 | sort -u | xargs
}

read_block() { dd if=/tmp/witness of=/dev/null bs=4242 count=1 2>/dev/null; }
open_file() { head -c 1 /tmp/witness >/dev/null; }
remount() { mount -o remount,ro /mnt; }

check_parameter() {
	record read_block func/vfs_read/kprobe
	same "$(values dd count)" 4242
}

check_return_value() {
	if [ -e func/vfs_read/return/kprobe ]; then
		record read_block func/vfs_read/return/kprobe
		same "$(values dd ret)" 4242
	else
		# shellcheck disable=SC2016
		refuses 'Invalid argument' sh -c 'echo r vfs_read >>"$T/kprobe_events"'
	fi
}

check_lines() {
	record open_file func/do_sys_openat2/line/*/kprobe
	same "$(values head dfd)" -100
	[ "$(echo "$hits" | grep -o '_L[0-9]*' | sort -u | wc -l)" -ge 8 ]
}

check_inlined() {
	record open_file func/do_sys_open/kprobe
	has "$hits" '^ *head-.* do_sys_open(__[0-9]+)?: '
}

check_members() {
	record read_block func/vfs_read/kprobe,file.f_inode.i_size,file.f_inode.i_mode,file.f_inode.i_uid.val
	same "$(values dd file_f_inode_i_size)" $((5 << 32 | 777))
	same "$(values dd file_f_inode_i_mode)" $((0100640))
	same "$(values dd file_f_inode_i_uid_val)" 1234
}

check_kernel_string() {
	record read_block func/vfs_read/kprobe,name=file.f_path.dentry.d_name.name:string
	same "$(values dd name)" witness
}

check_user_string() {
	record open_file func/do_sys_openat2/kprobe,path=filename:ustring
	same "$(values head path)" /tmp/witness
}

# These share one word. A purpose of 2 is FS_CONTEXT_FOR_RECONFIGURE.
check_bitfields() {
	mount -t tmpfs tmpfs /mnt
	record remount func/reconfigure_super/kprobe,fc.purpose,fc.phase,fc.global,fc.oldapi
	has "$hits" ' fc_purpose=2 fc_phase=0 fc_global=0 fc_oldapi=1$'
}

check_globals() {
	echo 12345 >/proc/sys/kernel/pid_max
	echo 262144 >/proc/sys/fs/pipe-max-size
	hostname guinea
	record read_block func/vfs_read/kprobe,pid_max,pipe_max_size,host=init_uts_ns.name.nodename:string
	same "$(values dd pid_max)" 12345
	same "$(values dd pipe_max_size)" 262144
	same "$(values dd host)" guinea
}

check_caller() {
	record read_block func/vfs_read/kprobe,from=%caller
	at_entry=$(values dd from)
	has "$at_entry" '^[a-z0-9_]*sys_read\+0x[0-9a-f]+/0x[0-9a-f]+$'
	record read_block func/vfs_read/lines/kprobe,from=%caller
	same "$(values dd from)" "$at_entry"
}

cd /tree || exit
mount -t tmpfs tmpfs /tmp
dd if=/dev/zero of=/tmp/witness bs=1 count=1 seek=$((5 << 32 | 776)) 2>/dev/null
chmod 640 /tmp/witness
chown 1234 /tmp/witness
run_checks parameter return_value lines inlined members kernel_string user_string bitfields \
	globals caller
