# ---- Live tracing ------------------------------------------------------------------------------
#
# It has a tracefs instance of its own, with its own buffer, switches, filters and triggers, so
# that nobody else's tracing is disturbed.

# Prints the processes that read what the process $1 writes to a pipe, and those after them.
print_pipeline() (
	set +f
	[ -p "/proc/$1/fd/1" ] || exit 0
	for input in /proc/[0-9]*/fd/0; do
		pid=${input#/proc/} pid=${pid%%/*}
		# shellcheck disable=SC3013 # in dash, busybox and POSIX.1-2024
		[ "$input" -ef "/proc/$1/fd/1" ] || continue
		case " $* " in *" $pid "*) continue ;; esac
		echo "$pid"
		print_pipeline "$pid" "$@"
	done
)

# Prints the processes that carry our output, whose every read and write could be a hit.
print_carriers() {
	echo "$reader"
	print_pipeline $$
	pid=$$
	while { read -r stat <"/proc/$pid/stat"; } 2>/dev/null; do
		case $stat in
		"$$ "* | *'(sshd'* | *'(dropbear'* | *'telnetd)'* | *'(sudo)'* | *'(adbd)'*) echo "$pid" ;;
		esac
		stat=${stat##*) ? }
		pid=${stat%% *}
	done
}

make_instance() {
	mkdir "$tracefs/instances/probefs-$$" ||
		die "cannot make a trace buffer in $tracefs/instances: is memory short?"
	instance=$tracefs/instances/probefs-$$
	[ -z "$buffer" ] || put "$instance/buffer_size_kb" "$buffer" ||
		die "the kernel has no room for $buffer KB for each CPU: give a smaller --buffer"
}

open_instance() {
	make_instance
	# Unlike cat, which may splice, dd sees the end of the file once tracing is off.
	dd bs=4096 if="$instance/trace_pipe" 2>/dev/null &
	reader=$!
	[ -n "$command" ] || return 0
	# An empty list would mean every process. COMMAND adds itself when it starts.
	if ! put "$instance/set_event_pid" "$reader" || ! put "$instance/options/event-fork" 1; then
		die "following a command takes Linux 4.7: use --filter 'comm == \"NAME\"' instead"
	fi
}

start_events() {
	others='' started='' left=''
	for pid in $(print_carriers); do
		others="${others:+$others && }common_pid != $pid"
	done
	print_filters >"$work/filters"
	while read -r event own_filter; do
		if configure_event "$instance/events/$event" "${own_filter:+($own_filter) && }$others"; then
			started="$started $event"
		else
			left="$left $event"
		fi
	done <"$work/filters"
	[ -n "$started" ] || die_unconfigured "$instance" "${left##* }"
	[ -z "$left" ] || say "left off, for want of a field that the filter or trigger names:$left"
	[ -n "$histogram" ] || switch_on "$instance" "$started"
}

run_command() {
	eval "set -- $command"
	set -- sh -c 'echo $$ >>"$0/set_event_pid" && exec "$@"' "$instance" "$@"
	if [ -t 0 ]; then
		# In the foreground it gets Ctrl-C itself.
		"$@"
	else
		{ "$@" <&4 4<&- & } 4<&0
		child=$!
		wait $child
	fi
	status=$?
	if [ -n "$interrupted" ]; then status=0; else child=''; fi
}

# Lets the reader print what is left in the buffer. It then ends by itself, unless it has never
# had anything to read. Before Linux 6.1, switching off does not wake it, but a signal does.
drain() {
	put "$instance/tracing_on" 0
	(set +f && grep -Eq '^(entries|read events): [1-9]' "$instance"/per_cpu/cpu*/stats) || return 0
	kill -STOP "$reader" 2>/dev/null && kill -CONT "$reader" && wait "$reader" && reader=''
}

do_trace() {
	add_events
	open_instance
	print_misses >"$work/misses"
	start_events
	trap 'interrupted=yes' INT TERM HUP
	if [ -n "$command" ]; then
		run_command
	else
		say "tracing $(($(echo "$started" | wc -w))) event(s); Ctrl-C ends it"
		[ -n "$interrupted" ] || wait "$reader"
	fi
	put "$instance/events/enable" 0
	[ -z "$histogram" ] || for event in $started; do
		echo "# $event"
		cat "$instance/events/$event/hist"
	done
	drain
	report_misses "$work/misses"
	report_overruns "$instance" 'give a larger --buffer, or a --filter'
}
