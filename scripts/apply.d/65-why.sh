# ---- Why a command fails -----------------------------------------------------------------------
#
# probefs --why reads the casebook, and prints either its answer or the plan for one more run. The
# action "record" makes that run on the target. fs/why/casebook.h describes what it prints.

# shellcheck disable=SC2120 # its arguments become COMMAND
do_why() {
	find_probefs why
	[ -n "$runs" ] || { [ -n "$function" ] && runs=1 || runs=3; }
	eval "set -- $command"
	{
		printf '#casebook 1\n#runs %s\n' "$runs"
		[ -z "$errno" ] || echo "#errno $errno"
		[ -z "$function" ] || echo "#in $function"
		printf '%s\n' "$@" | sed 's/^/#word /'
	} >"$work/casebook"
	run=1
	while "$probefs" --why "$tree" "$work/casebook" >"$work/answer"; status=$?; [ $status = 3 ]; do
		[ "$runs" = 1 ] || [ $run != 1 ] || say "this runs the command up to $runs times"
		say "run $run, with $(grep -c '^[pr]' "$work/answer") probe(s)"
		{ echo '#run' && grep '^#watch ' "$work/answer"; } >>"$work/casebook"
		sh "$0" record ${host:+--ssh "$host"} ${root:+--root "$root"} ${force:+--force} \
			--buffer "${buffer:-4096}" -- "$@" <"$work/answer" >>"$work/casebook" || exit
		[ $run != 1 ] || sed -n 's/^#said /  /p' "$work/casebook" | tr -d '\000-\010\013-\037' >&2
		run=$((run + 1))
	done
	cat "$work/answer"
	exit $status
}

# A second instance, since its records are printed raw: a name for each would take minutes.
start_function_tracer() {
	grep -qw function "$instance/available_tracers" 2>/dev/null && add_instance -calls || return 0
	tracer=$instance-calls
	for setting in tracing_on=0 trace_clock=global "buffer_size_kb=$buffer" options/raw=1 \
		set_ftrace_pid=1 options/function-fork=1 current_tracer=function; do
		put "$tracer/${setting%=*}" "${setting#*=}" || return 0
	done
}

print_load_addresses() {
	sed -n '/ _stext$/ { s/^\([0-9a-f]*\).*/#loaded - _stext \1/p; q; }' "$root/proc/kallsyms"
	(set +f && grep . /dev/null "$root"/sys/module/*/sections/.text*) |
		sed 's|.*/\([^/]*\)/sections/\([^:]*\):|#loaded \1 \2 |'
} 2>/dev/null

do_record() {
	add_events
	make_instance
	put "$instance/tracing_on" 0
	put "$instance/trace_clock" global
	put "$instance/options/event-fork" 1 || die "following a command takes Linux 4.7"
	put "$instance/events/raw_syscalls/enable" 1 || grep -q __path_ "$work/plan" ||
		die "this kernel has no events for system calls: name a function with --in"
	! grep -qx '#functions' "$work/plan" || start_function_tracer
	switch_on "$instance" "$events"
	unlock
	eval "set -- $command"
	sh -c 'for folder in "$0" ${1:+"$1"}; do
			echo $$ >"$folder/set_event_pid" && echo 1 >"$folder/tracing_on"
		done
		[ -z "$1" ] || echo $$ >"$1/set_ftrace_pid"
		shift && exec "$@"' "$instance" "$tracer" "$@" </dev/null >"$work/said" 2>&1 &
	child=$!
	wait $child
	echo "#status $?"
	child=''
	put "$instance/tracing_on" 0
	[ -z "$tracer" ] || { put "$tracer/tracing_on" 0 && put "$tracer/set_ftrace_pid" 1; }
	tail -n 40 "$work/said" | awk '{ print "#said", $0 }'
	[ -z "$tracer" ] || { print_load_addresses; echo '#calls'; cat "$tracer/trace"; }
	echo '#trace'
	cat "$instance/trace" || exit 1
}
