# ---- What a trace does not show -----------------------------------------------------------------

# Sets $counts to "EVENT:SLOTS:MISSES:HITS" for each kprobe event of the survey that has any, beyond
# those of the call before. kprobe_profile names no groups, but has its rows in the order of
# kprobe_events.
count_hits() {
	[ -r "$tracefs/kprobe_profile" ] || return 0
	counts=$(printf '%s\n' "$counts" | scan '
	part == "before" && split($0, field, ":") { missed[field[1]] = -field[3]; hit[field[1]] = -field[4] }
	part == "events" { line[FNR] = $0 }
	part == "profile" && $2 + $3 && parse(line[FNR]) && substr(event, index(event, "/") + 1) == $1 {
		hit[event] += $2
		missed[event] += $3
		room[event] = slots
	}
	part == "states" && split($0, field, ":") && field[3] in room {
		event = field[3]
		printf "%s:%d:%.0f:%.0f\n", event, room[event], missed[event], hit[event]
	}' part=before - part=events "$kprobes" part=profile "$tracefs/kprobe_profile" \
		part=states "$work/states")
}

report_misses() {
	shown=0
	for entry in $counts; do
		event=${entry%%:*} entry=${entry#*:}
		slots=${entry%%:*} entry=${entry#*:} missed=${entry%:*}
		[ "$missed" -gt 0 ] || continue
		shown=$((shown + 1))
		[ $shown -le 4 ] || continue
		cause='they came while another probe was being handled'
		[ "$slots" = 0 ] || cause="more calls were in progress at once than its $slots slots, or $cause"
		[ "$slots" = 0 ] || [ "$slots" -ge 4096 ] ||
			cause="$cause; maxactive=N among its values asks for up to 4096"
		say "warning: $event missed $missed hit(s), of any process: $cause"
	done
	[ "$shown" -le 4 ] || say "warning: and $((shown - 4)) more event(s) missed hits: see kprobe_profile"
}

# Sets $recorded and $lost to the numbers of records that the instance $1 has taken and lost.
count_records() {
	text=$(set +f && cat "$1"/per_cpu/cpu*/stats 2>/dev/null | awk '
		/^(entries|read events):/ { recorded += $NF }
		/^(overrun|commit overrun|dropped events):/ { lost += $NF }
		END { printf "%.0f %.0f", recorded, lost }')
	recorded=${text% *} lost=${text#* }
}

# report_overruns CURE
report_overruns() {
	[ "$lost" = 0 ] || say "warning: $lost record(s) were lost, as the buffer was full: $1"
}

# x86's ORC unwinder cannot step out of the buffer that an optimised probe jumps to.
warn_of_cut_stacks() {
	case $triggers in *stacktrace*) ;; *) return 0 ;; esac
	grep -qsx 1 "$root/proc/sys/debug/kprobes-optimization" &&
		grep -Eq '^p:[^ ]* [^ /]*\+(0x)?[1-9a-f]' "$work/plan" || return 0
	say "if a stack ends at optimized_callback, run: sysctl debug.kprobes-optimization=0"
}

# Work that COMMAND hands to a kernel thread looks like code that never ran. $1 is the number of
# hits that were COMMAND's. The kernel counts hits before any filter, and none for tracepoints.
report_other_tasks() {
	[ -n "$follows_command" ] || return 0
	hits=0
	for entry in $counts; do hits=$((hits + ${entry##*:})); done
	if [ -z "$filter" ] && [ "$hits" -gt "$1" ]; then
		text="$((hits - $1)) hit(s) outside COMMAND are left out"
	elif [ "$1" = 0 ] && { [ "$hits" != 0 ] || [ -n "$tracepoints" ]; }; then
		text='nothing matched in COMMAND, and other tasks are left out'
	else
		return 0
	fi
	say "$text; --system-wide also shows kernel workers, interrupts and other processes"
}
