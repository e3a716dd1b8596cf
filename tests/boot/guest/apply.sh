# apply against a running kernel. /tree holds parts of this kernel's tree, /program a program's.
# shellcheck shell=sh disable=SC2016,SC2028
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh

apply() { /tree/apply "$@"; }
events() { sed 's/^[^:]*://; s/ .*//' "$T/kprobe_events" "$T/uprobe_events" | uniq | xargs; }
nothing_is_left() {
	same "$(events && ls "$T/instances" && find /tmp /dev -name 'probefs*')" theirs/read
	[ ! -e "$T/synthetic_events" ] || same "$(cat "$T/synthetic_events")" ''
}
settings() { (cd "$T/events/probe/$1" && grep -v '^#' enable filter trigger hist); }
read_bytes() { dd if=/dev/zero of=/dev/null bs="$1" count=1 2>/dev/null; }

# Starts apply as a terminal would: the shell's own background jobs ignore SIGINT.
start_trace() {
	: >/tmp/err
	/usr/local/bin/env --default-signal=INT setsid "$@" >/tmp/out 2>/tmp/err &
	tracer=$!
	eventually grep -q 'Ctrl-C' /tmp/err
}
press_ctrl_c() { kill -INT "-$tracer" && wait "$tracer"; }

check_right_kernel() {
	same "$(apply add vfs_read)" 'added probe/vfs_read'
	same "$(events)" 'theirs/read probe/vfs_read'
	same "$(apply remove func/vfs_read)" 'removed probe/vfs_read'
}

check_wrong_kernel() {
	cp -r /tree /tmp/other
	tr 0-9a-f 1-9a-f0 </tree/build-id >/tmp/other/build-id
	refuses "kernel has build id $(cat /tree/build-id), but" apply add /tmp/other/func/vfs_read
	nothing_is_left
	has "$(apply add --force /tmp/other/func/vfs_read 2>&1)" '^added probe/vfs_read$'
	apply remove --all
}

check_twice() {
	apply add --enable vfs_read vfs_read/return
	before=$(cat "$T/kprobe_events")
	same "$(apply add vfs_read vfs_read/return | xargs)" \
		'kept probe/vfs_read kept probe/vfs_read__return'
	same "$(cat "$T/kprobe_events")" "$before"
	same "$(apply list | xargs)" 'on probe/vfs_read on probe/vfs_read__return'
	apply remove --all
	nothing_is_left
}

check_changed() {
	echo 'p:probe/mine vfs_write n=\1' | apply add --enable -
	same "$(echo 'p:probe/mine vfs_write n=\2' | apply add -)" 'replaced probe/mine'
	same "$(grep mine "$T/kprobe_events")" 'p:probe/mine vfs_write n=\2'
	same "$(cat "$T/events/probe/mine/enable")" 1
}

check_failing_line() {
	printf '%s\n' 'p:probe/mine vfs_write n=\3' 'p:probe/good vfs_read' \
		'p:probe/bad vfs_read x=%nonesuch' >/tmp/bad
	refuses 'error: Invalid register name' apply add /tmp/bad
	same "$(grep probe/ "$T/kprobe_events")" 'p:probe/mine vfs_write n=\2'
	same "$(apply list)" 'on probe/mine'
	apply remove --all
	nothing_is_left
}

check_namesake() {
	echo 'p:probe/vfs_read vfs_read by=\7' >>"$T/kprobe_events"
	refuses 'someone else has defined probe/vfs_read' apply add vfs_read
	refuses 'someone else has defined probe/vfs_read' apply remove vfs_read
	has "$(cat "$T/kprobe_events")" 'by=.7'
	same "$(apply add --replace vfs_read)" 'replaced probe/vfs_read'
	apply remove --all
}

check_equal_namesake() {
	cat /tree/func/vfs_read/kprobe >>"$T/kprobe_events"
	apply trace vfs_read -- true
	same "$(apply remove --all && events)" 'theirs/read probe/vfs_read'
	echo '-:probe/vfs_read' >>"$T/kprobe_events"
}

check_in_use() {
	printf '%s\n' 'p:probe/pair vfs_read' 'p:probe/pair vfs_write' | apply add -
	mkdir "$T/instances/theirs"
	echo 1 >"$T/instances/theirs/events/probe/pair/enable"
	refuses 'in use' apply remove --all
	same "$(grep -c probe/pair "$T/kprobe_events")" 2
	rmdir "$T/instances/theirs"
	apply remove --all
}

check_long_lines() {
	for count in 40 120; do
		echo "p:probe/long$count vfs_read $(seq $count | sed 's/.*/a_rather_long_name_&=$stack:x8/' | xargs)"
	done >/tmp/long
	apply add /tmp/long
	same "$(grep long "$T/kprobe_events")" "$(cat /tmp/long)"
	apply remove /tmp/long
}

check_add_trigger() {
	apply add --filter 'count == 777' --trigger hist:keys=count vfs_read
	read_bytes 777
	same "$(grep '^{' "$T/events/probe/vfs_read/hist" | xargs)" '{ count: 777 } hitcount: 1'
	apply remove vfs_read
	nothing_is_left
}

check_module() {
	point=/tree/module/md4/func/md4_update
	refuses 'module md4 is not loaded' apply add $point
	modprobe md4
	same "$(apply add $point)" 'added probe/md4__md4_update'
	cp -r /tree /tmp/rebuilt
	cp /tree/build-id /tmp/rebuilt/module/md4/
	refuses "module md4 has build id $(cat /tree/module/md4/build-id)" \
		apply add /tmp/rebuilt/module/md4/func/md4_update
	refuses 'module md4 has build id' apply add --tree /tmp/rebuilt md4_update
	apply save md4_update vfs_read >/tmp/saved
	same "$(apply add /tmp/saved 2>&1 | xargs)" 'kept probe/md4__md4_update added probe/vfs_read'
	apply save --tree /tmp/rebuilt md4_update >/tmp/saved
	refuses 'module md4 has build id' apply add /tmp/saved
	apply remove --all
}

check_command() {
	while :; do read_bytes 888; sleep 0.1; done &
	output=$(apply trace vfs_read vfs_read/return -- \
		sh -c 'sleep 0.5; dd if=/dev/zero of=/dev/null bs=777 count=300; exit 3') && exit 1
	same $? 3
	kill $!
	same "$(echo "$output" | grep -c ' vfs_read: .* count=777 ')" 300
	same "$(echo "$output" | grep -c ' vfs_read__return: .* ret=777')" 300
	lacks "$output" count=888
	nothing_is_left
}

SLEEPERS='for _ in $(seq 40); do sleep 600 & pids="$pids $!"; done
	for pid in $pids; do until grep -q nanosleep "/proc/$pid/wchan"; do :; done; done
	kill $pids
	wait'

check_sleepers() {
	apply trace do_nanosleep/return -- sh -c "$SLEEPERS" >/tmp/out 2>/tmp/err
	same "$(grep -c ' do_nanosleep__return: ' /tmp/out)" 40
	lacks "$(cat /tmp/err)" warning
}

check_misses() {
	few=/tree/func/do_nanosleep/return/kprobe,maxactive=5
	apply add --enable $few
	sh -c "$SLEEPERS"
	has "$(apply list 2>&1)" 'do_nanosleep__return missed 35 hit.* its 5 slots'
	has "$(apply trace $few -- sh -c "$SLEEPERS" 2>&1)" 'missed 35 hit'
	has "$(apply remove --all 2>&1)" 'missed 70 hit'
	nothing_is_left
}

check_overruns() {
	# The pipe is not read until the hits are over.
	apply trace --buffer 8 vfs_read -- sh -c 'dd if=/dev/zero of=/dev/null count=5000; : >/tmp/over' \
		2>/tmp/err | { eventually test -e /tmp/over && cat >/tmp/out; }
	has "$(cat /tmp/err)" '[1-9][0-9]* record.s. were lost.*--buffer'
	nothing_is_left
}

check_ctrl_c() {
	start_trace /tree/apply trace vfs_read
	read_bytes 777
	eventually grep -q count=777 /tmp/out
	reader=$(pidof dd)
	press_ctrl_c
	lacks "$(cat /tmp/out)" "-($reader|$tracer) "
	nothing_is_left
}

check_pipeline() {
	start_trace sh -c 'trap : INT; /tree/apply trace vfs_read | (trap "" INT; tr a-z a-z | tee /dev/null)'
	read_bytes 777
	press_ctrl_c
	has "$(cat /tmp/out)" count=777
	lacks "$(cat /tmp/out)" '^ *(tr|tee)-'
	same "$(apply trace vfs_read -- dd if=/dev/zero of=/dev/null count=900 2>&1 | head -n 9 | wc -l)" 9
	nothing_is_left
}

check_bad_filter() {
	refuses "does not take 'cuont > 1'; its fields are: file buf count pos" \
		apply trace --filter 'cuont > 1' vfs_read
	nothing_is_left
}

# Not even root may run a folder.
check_errno_filter() {
	for filter in 'ret == -EACCES' 'ret < 0'; do
		trace=$(apply trace --filter "$filter" may_open/return path_openat/return -- \
			sh -c 'cat /checks >/dev/null; /tmp 2>/dev/null; true' 2>&1)
		has "$trace" 'may_open__return.* ret=-13$'
		has "$trace" 'path_openat__return.* err=-13$'
		lacks "$trace" 'left off|ret=0$|err=-[0-9]{5}'
	done
}

# The trace has the bytes swapped: 20480 is port 80, and 4 is port 1024.
check_port_filter() {
	ip link set lo up
	trace=$(apply trace --filter 'state == TCP_CLOSE && (port == 20480 || port > htons(1023)) && port < htons(2000)' \
		func/tcp_set_state/kprobe,state,port=sk.__sk_common.skc_dport -- \
		sh -c 'for port in 80 81 1023 1024 2000 20480; do nc 127.0.0.1 $port; done 2>/dev/null; true')
	same "$(echo "$trace" | grep -o 'state=.*' | uniq | xargs)" 'state=7 port=20480 state=7 port=4'
}

# The stand-in for ssh leaves the process group, so that only the connection ties the two ends.
check_ssh() {
	printf '%s\n' '#!/bin/sh' 'exec setsid sh -c "$2"' >/tmp/ssh
	chmod +x /tmp/ssh
	export PROBEFS_SSH=/tmp/ssh
	start_trace /usr/local/bin/dash /tree/apply trace --ssh board --filter 'count == 777' \
		--trigger hist:keys=count vfs_read
	read_bytes 777
	read_bytes 888
	press_ctrl_c
	same "$(grep '^{' /tmp/out | xargs)" '{ count: 777 } hitcount: 1'
	nothing_is_left
}

# Prints the line of each event in its input.
line_numbers() { grep -o '_L[0-9]*' | cut -c 3- | xargs; }

check_order() {
	shown=$(apply trace /tree/func/vfs_symlink/lines -- ln -s a /tmp/link | line_numbers)
	has "$shown" '^0 [0-9 ]{9,}$'
	same "$shown" "$(echo "$shown" | tr ' ' '\n' | sort -n | xargs)"
	has "$(/usr/local/bin/dash /program/apply trace /program/func/count_down/lines -- /counter |
		line_numbers)" '^0 1 2( 3)?$'
}

check_program() {
	has "$(/usr/local/bin/dash /program/apply trace count_down -- /counter)" 'count_down: .* from=42$'
	cp /usr/local/bin/dash /counter
	refuses '/counter has build id' /program/apply add count_down
	nothing_is_left
}

# With each amount of room, all is done or nothing, and the status says which.
check_full_disk() {
	arguments=$(seq 60 | sed 's/.*/a_rather_long_name_&=$stack/' | xargs)
	for name in a b c; do echo "p:probe/$name vfs_write $arguments"; done >/tmp/three
	mkdir /tmp/small
	outcomes=''
	for size in 8 16 32; do
		mount -t tmpfs -o size=${size}k small /tmp/small
		if TMPDIR=/tmp/small apply add /tmp/three 2>/tmp/err; then
			same "$(events)" 'theirs/read probe/a probe/b probe/c'
			cat /dev/zero >/tmp/small/filler 2>/dev/null || :
			TMPDIR=/tmp/small refuses 'set TMPDIR' apply remove --all
			same "$(apply remove --all | xargs)" 'removed probe/a removed probe/b removed probe/c'
			outcomes="$outcomes done"
		else
			has "$(cat /tmp/err)" 'set TMPDIR'
			outcomes="$outcomes refused"
		fi
		umount /tmp/small
	done
	has "$outcomes" 'refused.* done'
	mkdir /run
	mount -t tmpfs -o size=4k small /run
	refuses 'is /run full' apply add /tmp/three
	same "$(ls /run)" ''
	umount /run
	rmdir /run
	nothing_is_left
}

check_races() {
	for what in vfs_read vfs_read vfs_read/return do_nanosleep/return; do
		apply add $what &
	done >/tmp/out 2>&1
	wait
	same "$(cut -d ' ' -f 1 /tmp/out | sort | xargs)" 'added added added kept'
	same "$(apply remove --all | wc -l)" 3
	nothing_is_left
}

check_shared_event() {
	start_trace /tree/apply trace vfs_read vfs_read/return
	first=$tracer
	start_trace /tree/apply trace vfs_read vfs_read/return
	same "$(apply add vfs_read)" 'kept probe/vfs_read'
	kill -INT "-$first" && wait "$first"
	same "$(events)" 'theirs/read probe/vfs_read probe/vfs_read__return'
	press_ctrl_c
	same "$(apply remove --all)" 'removed probe/vfs_read'
	nothing_is_left
}

check_rollback() {
	timed=hist:keys=common_pid:ts=common_timestamp.usecs
	apply add --filter 'count == 777' --trigger hist:keys=count --trigger $timed --trigger traceon:9 vfs_read
	read_bytes 777
	before=$(settings vfs_read)
	has "$before" '^filter:count == 777$'
	has "$before" 'count: +777 . hitcount: +1'
	refuses "does not take 'cuont>6'" apply add --enable --filter 'cuont>6' vfs_read
	refuses "does not take 'hist:keys=cuont'" apply add --filter 'count == 888' \
		--trigger hist:keys=count --trigger hist:keys=pos --trigger hist:keys=cuont vfs_read
	same "$(settings vfs_read)" "$before"

	echo 'p:probe/vfs_read vfs_read other=\1' | apply trace - -- true 2>/tmp/err
	has "$(cat /tmp/err)" 'has lost its counts'
	same "$(settings vfs_read | grep -v ^hist:)" "$(echo "$before" | grep -v ^hist:)"

	apply add --trigger $timed --trigger hist:keys=pos vfs_read
	same "$(cut -d : -f 2 "$T/events/probe/vfs_read/trigger" | sort | xargs)" 'keys=common_pid keys=pos'
	apply remove --all
	nothing_is_left
}

check_histogram_variable() {
	has "$(apply trace --trigger hist:keys=common_pid:ts=common_timestamp.usecs vfs_read -- \
		dd if=/checks of=/dev/null)" 'Entries: 1'
	nothing_is_left
}

# The reader outlives apply, and holds its instance.
check_killed() {
	start_trace /tree/apply trace --trigger hist:keys=common_pid:ts=common_timestamp vfs_read
	kill -9 "$tracer"
	wait "$tracer" || :
	mkdir "$T/instances/probefs-$tracer-calls"
	has "$(apply list 2>&1)" "process $tracer did not clean up"
	apply remove --all
	nothing_is_left
	same "$(pidof dd)" ''
}

check_killed_add() {
	echo 'p:probe/mine vfs_write n=\1' | apply add --enable --filter 'n == 1' -
	before=$(settings mine)
	{ echo 'p:probe/mine vfs_write n=\2' && seq 200 | sed 's|.*|p:probe/more& vfs_write|'; } >/tmp/many
	/tree/apply add /tmp/many &
	until [ -d "$T/events/probe/more1" ]; do :; done
	kill -9 $!
	wait $! || :
	has "$(apply add vfs_read 2>&1)" 'took back what process'
	same "$(events)" 'theirs/read probe/mine probe/vfs_read'
	same "$(grep mine "$T/kprobe_events")$(settings mine)" "p:probe/mine vfs_write n=\\1$before"
	apply remove --all
	nothing_is_left
}

check_other_tasks() {
	modprobe loop
	dd if=/dev/zero of=/tmp/disk bs=4k count=16
	losetup /dev/loop0 /tmp/disk
	set -- /tree/module/loop/func/loop_process_work -- dd if=/dev/loop0 of=/dev/null count=1 iflag=direct
	apply trace "$@" >/tmp/out 2>/tmp/err
	same "$(cat /tmp/out)" ''
	has "$(cat /tmp/err)" 'outside COMMAND.*--system-wide'
	has "$(apply trace --system-wide "$@")" '^ *kworker.* loop__loop_process_work: '
	losetup -d /dev/loop0
}

check_tracing_off() {
	echo 0 >"$T/tracing_on"
	output=$(apply add --enable vfs_read 2>&1)
	echo 1 >"$T/tracing_on"
	has "$output" 'tracing is off'
	apply remove --all
}

check_stacks() {
	set -- trace --trigger stacktrace /tree/func/vfs_symlink/lines -- ln -sf a /tmp/stacked
	has "$(apply "$@" 2>&1)" 'run: sysctl debug.kprobes-optimization=0$'
	sysctl debug.kprobes-optimization=0
	output=$(apply "$@" 2>&1)
	sysctl debug.kprobes-optimization=1
	lacks "$output" optimiz
	has "$output" '=> do_symlinkat'
}

check_tracepoints() {
	output=$(apply trace vfs_read sched:sched_process_exec 'events/sched/sched_process_ex*' -- \
		/usr/local/bin/dash -c 'read -r _ </checks')
	same "$(echo "$output" | grep -Eo ' (sched_process_exec|sched_process_exit):' | xargs)" \
		'sched_process_exec: sched_process_exit:'
	has "$output" ' vfs_read: '
	refuses 'no tracepoint sched/nonesuch' apply trace vfs_read sched:nonesuch
	nothing_is_left
}

# times_calls HOW: three sleeps of 0.3 s are nowhere near a shorter bucket, however slow the guest.
times_calls() {
	how="grep -q onmatch $T/instances/*/events/probefs_time/*/trigger && echo histogram || echo pairs"
	output=$(apply time do_nanosleep -- sh -c "sleep 0.3 & sleep 0.3; sleep 0.3; wait; $how")
	has "$output" "^$1\$"
	has "$output" '^do_nanosleep: 3 call.s., mean [0-9]{6,7}\.'
	same "$(echo "$output" | awk '$2 == "-" && $1 > 262144 { calls += $4 } END { print calls }')" 3
	output=$(apply time vfs_read --by count -- sh -c "dd if=/dev/zero of=/dev/null bs=777 count=50; $how")
	has "$output" "^$1\$"
	has "$output" '^vfs_read count=777: 50 call'
	output=$(apply time vfs_read --by ret -- sh -c "dd if=/; $how")
	has "$output" "^$1\$"
	has "$output" '^vfs_read ret=-21: 1 call'
	nothing_is_left
}

check_time() {
	times_calls histogram
	cp /tree/apply /tmp/apply
	start_trace /tmp/apply time vfs_read --by '$arg3:x16'
	read_bytes 777
	press_ctrl_c
	has "$(cat /tmp/out)" '^vfs_read .arg3:x16=0x309: 1 call'
	nothing_is_left
}

# The kernel then looks like one that cannot make a synthetic event.
check_time_by_pairs() {
	mount -o bind /dev/null "$T/synthetic_events"
	trap 'umount "$T/synthetic_events"' EXIT
	times_calls pairs
}

check_mounts_tracefs() {
	umount "$T"
	apply list
	same "$(events)" theirs/read
}

check_their_probe() {
	same "$(cat "$T/kprobe_events" "$T/events/theirs/read/enable" "$T/tracing_on" | xargs)" \
		"$theirs 1 1"
	has "$(head -n 40 "$T/trace")" ' read: '
}

sed 's|probe/vfs_read|theirs/read|' /tree/func/vfs_read/kprobe >>"$T/kprobe_events"
theirs=$(cat "$T/kprobe_events")
echo 1 >"$T/events/theirs/read/enable"
# shellcheck disable=SC2046
run_checks $(cat /checks)
