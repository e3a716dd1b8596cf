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
	echo "$reader $pairer"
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

# Takes a line "#tracepoint GLOB REASON", and adds the events that match to $tracepoints.
find_tracepoints() {
	set -- "${1#* } "
	find_matches "$tracefs/events" "${1%% *}/enable"
	if [ -z "$matches" ]; then
		reason=${1#* } reason=${reason% }
		die "the kernel has no tracepoint ${1%% *} (see available_events)${reason:+, and the tree says: $reason}"
	fi
	each_line "$matches" add_tracepoint
}

add_tracepoint() {
	event=${1#"$tracefs/events/"} event=${event%/enable}
	case "$tracepoints " in *" $event "*) ;; *) tracepoints="$tracepoints $event" ;; esac
}

# Makes the instance whose name ends in $1.
add_instance() {
	[ ! -d "$tracefs/instances/probefs-$$$1" ] || return
	note "instance probefs-$$$1"
	mkdir "$tracefs/instances/probefs-$$$1"
}

make_instance() {
	instance=$tracefs/instances/probefs-$$
	[ ! -d "$instance" ] || die "$instance is there already: try again"
	add_instance '' || die "cannot make a trace buffer in $tracefs/instances: is memory short?"
	[ -z "$buffer" ] || put "$instance/buffer_size_kb" "$buffer" ||
		die "the kernel has no room for $buffer KB for each CPU: give a smaller --buffer"
}

# Copies the instance's events to stdout.
start_reader() {
	# Unlike cat, which may splice, dd sees the end of the file once tracing is off.
	dd bs=4096 if="$instance/trace_pipe" 2>/dev/null &
	reader=$!
	! identify "$reader" || note "reader $identity"
}

# Sets $outsiders to a filter that leaves out our own processes, and limits the instance to COMMAND.
choose_tasks() {
	outsiders=''
	for pid in $(print_carriers); do
		outsiders="${outsiders:+$outsiders && }common_pid != $pid"
	done
	[ -n "$command" ] && [ -z "$system_wide" ] || return 0
	follows_command=yes
	# An empty list would mean every process. COMMAND adds itself when it starts.
	if ! put "$instance/set_event_pid" "$reader" || ! put "$instance/options/event-fork" 1; then
		die "following a command takes Linux 4.7: use --system-wide --filter 'comm == \"NAME\"'"
	fi
}

# prepare_event EVENT FILTER: adds it to $started, or to $left.
prepare_event() {
	set -- "$1" "${2:+($2) && }$outsiders" "$instance/events/$1"
	if set_filter "$3" "$2" && each_line "$triggers" set_trigger "$3" "$2"; then
		started="$started $1"
	else
		clear_triggers "$3"
		left="$left $1"
	fi
}

start_events() {
	started='' left=''
	each_filter prepare_event
	[ -n "$started" ] || die_unconfigured "$instance" "${left##* }"
	[ -z "$left" ] || say "left off, for want of a field that the filter or trigger names:$left"
	[ -n "$histogram" ] || switch_on "$instance" "$started"
}

run_command() {
	eval "set -- $command"
	[ -n "$follows_command" ] && pids=$instance/set_event_pid || pids=/dev/null
	set -- sh -c 'echo $$ >>"$0" && exec "$@"' "$pids" "$@"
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

# Lets the events run until COMMAND ends, or else says $1 and waits for Ctrl-C.
watch_events() {
	unlock
	trap 'interrupted=yes' INT TERM HUP
	if [ -n "$command" ]; then
		run_command
	else
		say "$1; Ctrl-C ends it"
		[ -n "$interrupted" ] || wait "$reader"
	fi
	put "$instance/tracing_on" 0
	# Histograms go on while tracing is off, but not for tasks that are not listed.
	[ -n "$follows_command" ] || put "$instance/set_event_pid" "$reader"
	count_hits
	put "$instance/events/enable" 0
	drain
}

# Lets the reader print what is left in the buffer. It then ends by itself, unless it has never
# had anything to read. Before Linux 6.1, switching off does not wake it, but a signal does.
drain() {
	count_records "$instance"
	[ "$recorded" != 0 ] || return 0
	kill -STOP "$reader" 2>/dev/null && kill -CONT "$reader" && wait "$reader" && reader=''
}

# Prints the histograms, and sets $recorded to the hits of each event's first.
print_histograms() {
	recorded=0
	for event in $started; do
		text=$(cat "$instance/events/$event/hist")
		printf '# %s\n%s\n' "$event" "$text"
		case $text in *"$newline    Hits: "*)
			text=${text#*"$newline    Hits: "}
			recorded=$((recorded + ${text%%[!0-9]*}))
		esac
	done
}

do_trace() {
	each_planned '#tracepoint' find_tracepoints
	add_events
	for event in $tracepoints; do
		case "$events " in *" $event "*) ;; *) events="$events $event" ;; esac
	done
	make_instance
	start_reader
	choose_tasks
	case $states in *same:*) count_hits ;; esac
	start_events
	warn_of_cut_stacks
	# shellcheck disable=SC2086 # to count them
	set -- $started
	watch_events "tracing $# event(s)"
	[ -z "$histogram" ] || print_histograms
	report_misses
	report_overruns 'give a larger --buffer, or a --filter'
	report_other_tasks $((recorded + lost))
}
