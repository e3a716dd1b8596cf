# ---- Events ------------------------------------------------------------------------------------
#
# perf probe chooses the same event names, so a name does not say whose an event is. The ledger
# does: it holds the lines that we have written. $work/kernel is the kernel's own list.

open_ledger() {
	for ledger in "$root/run" "$root/var/run" "$root/dev" "$work"; do
		[ ! -w "$ledger" ] || break
	done
	ledger=$ledger/probefs-apply.events
	: >>"$ledger"
}

read_kernel() { cat "$tracefs/kprobe_events" "$tracefs/uprobe_events" >"$work/kernel" 2>/dev/null; }

print_own_probes() {
	read_kernel
	scan '
	part == "ledger" && parse($0) { ours[canonical()] }
	part == "kernel" && parse($0) && canonical() in ours
	' part=ledger "$ledger" part=kernel "$work/kernel"
}

prune_ledger() {
	print_own_probes >"$work/text"
	if [ -s "$work/text" ]; then cat "$work/text" >"$ledger"; else rm -f "$ledger"; fi
}

# Writes "STATE KIND EVENT" for each event of the plan: absent, same, changed or foreign.
survey() {
	read_kernel
	scan '
	!parse($0) { next }
	part == "ledger" { ours[canonical()] }
	part == "plan" {
		if (!wanted[event]++)
			order[++count] = event
		kinds[event] = kind
		planned[canonical()] = slots
	}
	part == "kernel" && event in wanted {
		present[event]++
		matching[event] += (canonical() in planned) && (!slots || slots >= planned[canonical()])
		foreign[event] += !(canonical() in ours)
	}
	END {
		for (i = 1; i <= count; i++) {
			event = order[i]
			same = matching[event] == wanted[event] && present[event] == wanted[event]
			print (!present[event] ? "absent" : same ? "same" : \
			       foreign[event] ? "foreign" : "changed"), kinds[event], event
		}
	}' part=ledger "$ledger" part=plan "$work/plan" part=kernel "$work/kernel" >"$work/states"
}

refuse_foreign_events() {
	event=$(sed -n 's/^foreign [a-z]* //p' "$work/states" | head -n 1)
	[ -z "$event" ] || [ -n "$replace" ] ||
		die "someone else has defined $event differently: $1, or use --replace"
}

# Sets $switch to the state of the event whose folder is $1: 0 or 1, and "*" if it has triggers.
read_switch() {
	switch=0
	read -r switch <"$1/enable"
} 2>/dev/null

clear_triggers() {
	grep -v '^#' "$1/trigger" 2>/dev/null | while IFS= read -r trigger; do
		case $trigger in
		hist:*) trigger=${trigger% \[*} ;;
		*) trigger=${trigger%% *} ;;
		esac
		put "$1/trigger" "!${trigger%:unlimited}"
	done
}

# restore_event KIND EVENT SWITCH FILE: defines the event again as FILE has it.
restore_event() {
	scan 'parse($0) && event == wanted' wanted="$2" "$4" |
		while IFS= read -r line; do put "$tracefs/$1_events" "$line"; done
	put "$tracefs/events/$2/enable" "$3"
}

# Deletes the event $2 of kind $1, or leaves it whole: asked to delete an event that is in use,
# the kernel drops all of its probes but one before it refuses.
delete_event() {
	for folder in $instances; do
		read_switch "$tracefs/instances/$folder/events/$2"
		[ "$switch" = 0 ] || return 1
	done
	read_switch "$tracefs/events/$2"
	if [ "$switch" != 0 ]; then
		put "$tracefs/events/$2/enable" 0
		clear_triggers "$tracefs/events/$2"
	fi
	put "$tracefs/$1_events" "-:$2" || [ ! -d "$tracefs/events/$2" ] && return
	restore_event "$1" "$2" "${switch%\*}" "$work/kernel"
	return 1
}

plan_for_kernel() {
	if grep -q maxactive "$tracefs/README" 2>/dev/null; then
		cpus=$(set +f && set -- "$tracefs"/per_cpu/cpu* && echo $#)
		with_slots $((cpus > 5 ? 2 * cpus : 10)) "$work/plan"
	else
		cat "$work/plan"
	fi
}

# $work/undo gets "KIND EVENT" for each event that is new, and its old switch too if it is replaced.
add_events() {
	check_build_ids
	survey
	refuse_foreign_events 'name yours with as=NAME'
	cp "$work/kernel" "$work/before"
	while read -r state kind event; do
		[ -w "$tracefs/${kind}_events" ] || die "cannot write $tracefs/${kind}_events:" \
			"that takes root, and a kernel built with $kind events"
		case $state in
		absent)
			[ ! -d "$tracefs/events/$event" ] ||
				die "$event is an event of another kind: name yours with as=NAME"
			echo "$kind $event"
			;;
		changed | foreign)
			delete_event "$kind" "$event" ||
				die "cannot replace $event while it is in use: stop what is tracing it"
			echo "$kind $event ${switch%\*}"
			;;
		esac
	done <"$work/states" >"$work/undo"

	# The lines keep their order: it decides in which order probes at one address fire.
	plan_for_kernel | scan '
	part == "undo" { new[$2] }
	part == "plan" && parse($0) && event in new { print kind, $0 }
	' part=undo "$work/undo" part=plan - >"$work/lines"
	sed 's/^[a-z]* //' "$work/lines" >>"$ledger"
	while read -r kind line; do
		put "$tracefs/${kind}_events" "$line" && continue
		say "the kernel refused this line, so nothing is added: $line"
		show_error_log "$tracefs" "${line%% *}" || say "error_log gives no reason; dmesg may"
		exit 1
	done <"$work/lines"
	switch_on "$tracefs" "$(awk '$3 == 1 { print $2 }' "$work/undo")"
}

take_back() {
	read_kernel
	instances=$(ls "$tracefs/instances" 2>/dev/null)
	while read -r kind event was_on; do
		if ! delete_event "$kind" "$event"; then
			say "$event is in use elsewhere, so it stays"
		elif [ -n "$was_on" ]; then
			restore_event "$kind" "$event" "$was_on" "$work/before"
		fi
	done <"$work/undo"
}

# switch_on FOLDER EVENTS: from the last. Of the uprobes at one address, the one that was switched
# on last fires first, and their lines are listed as they run.
switch_on() {
	reversed=''
	for event in $2; do reversed="$event $reversed"; done
	for event in $reversed; do
		put "$1/events/$event/enable" 1 || die "the kernel cannot switch $event on; see dmesg"
	done
}

# Prints "EVENT FILTER" for each event of the survey.
print_filters() {
	filter=$filter scan '
	part == "plan" && sub(/^#filter /, "") && !($1 in rewritten) {
		rewritten[$1] = substr($0, length($1) + 2)
	}
	part == "states" { print $3, ($3 in rewritten ? rewritten[$3] : ENVIRON["filter"]) }
	' part=plan "$work/plan" part=states "$work/states"
}

# Sets the filter $2 and the triggers on the event whose folder is $1. A trigger does not heed
# its event's filter, so it gets a copy. On failure, $refused is the text at fault.
configure_event() {
	refused=$filter
	[ -z "$2" ] || put "$1/filter" "$2" || { put "$1/filter" 0; return 1; }
	rest=$triggers
	while [ -n "$rest" ]; do
		trigger=${rest%%"$newline"*} rest=${rest#*"$newline"}
		refused=${trigger%% *}
		case $trigger in
		*' if '*) trigger="${trigger%% if *} if (${trigger#* if })${2:+ && ($2)}" ;;
		*) trigger="$trigger${2:+ if $2}" ;;
		esac
		put "$1/trigger" "$trigger" || { clear_triggers "$1"; return 1; }
	done
}

# For the event $2 of the instance whose folder is $1.
die_unconfigured() {
	say "$2 does not take '$refused'; its fields are:" \
		"$(sed -n '/common_/d; /__probe_/d; s/.*field:.* \([A-Za-z0-9_]*\)[^ ]*;.offset.*/\1/p' \
			"$1/events/$2/format" | xargs)"
	show_error_log "$1" "${refused#hist:}"
	exit 1
}

# Prints "EVENT SLOTS MISSES" for each kprobe. kprobe_profile names no groups, but has its rows in
# the order of kprobe_events.
print_misses() {
	[ -r "$tracefs/kprobe_profile" ] || return 0
	scan '
	part == "events" { line[FNR] = $0 }
	part == "profile" && parse(line[FNR]) && substr(event, index(event, "/") + 1) == $1 {
		print event, slots, $3
	}' part=events "$tracefs/kprobe_events" part=profile "$tracefs/kprobe_profile"
}

# Says which events of the plan have missed hits, beyond those in the file $1 from print_misses.
report_misses() {
	print_misses | scan '
	part == "states" { order[++count] = $3 }
	part == "before" { missed[$1] -= $3 }
	part == "now" { missed[$1] += $3; room[$1] = $2 }
	END {
		for (i = 1; i <= count; i++) {
			event = order[i]
			if (missed[event] <= 0 || ++shown > 4)
				continue
			cause = "they came while another probe was being handled"
			if (room[event])
				cause = "more calls were in progress at once than its " room[event] \
					" slots, or " cause
			if (room[event] && room[event] < 4096)
				cause = cause "; maxactive=N among its values asks for up to 4096"
			say("warning: " event " missed " missed[event] " hit(s), of any process: " cause)
		}
		if (shown > 4)
			say("warning: and " shown - 4 " more event(s) missed hits: see kprobe_profile")
	}' part=states "$work/states" part=before "$1" part=now -
}

# report_overruns FOLDER CURE: says how many records the buffers of an instance have lost.
report_overruns() {
	lost=$( (set +f && cat "$1"/per_cpu/cpu*/stats) 2>/dev/null |
		awk '/^(overrun|commit overrun|dropped events):/ { sum += $NF } END { printf "%.0f", sum }')
	[ "$lost" = 0 ] || say "warning: $lost record(s) were lost, as the buffer was full: $2"
}

do_add() {
	add_events
	print_filters >"$work/filters"
	while read -r event own_filter; do
		[ -z "$triggers" ] || clear_triggers "$tracefs/events/$event"
		configure_event "$tracefs/events/$event" "$own_filter" || die_unconfigured "$tracefs" "$event"
	done <"$work/filters"
	[ -z "$enable" ] || switch_on "$tracefs" "$(cut -d ' ' -f 3 "$work/states")"
	rm "$work/undo"
	sed 's/^absent [a-z]*/added/; s/^same [a-z]*/kept/; s/^[a-z]* [ku]probe/replaced/' "$work/states"
}

do_remove() {
	survey
	refuse_foreign_events 'leave it to them'
	report_misses /dev/null
	while read -r state kind event; do
		if [ "$state" = absent ]; then
			continue
		elif delete_event "$kind" "$event"; then
			echo "removed $event"
		else
			say "cannot remove $event while it is in use: stop what is tracing it"
			status=1
		fi
	done <"$work/states"
}

do_list() {
	survey
	any_is_on=''
	while read -r state _ event; do
		read_switch "$tracefs/events/$event"
		case $state$switch in
		same1*) state=on any_is_on=yes ;;
		same*) state=off ;;
		esac
		echo "$state $event"
	done <"$work/states"
	report_misses /dev/null
	[ -z "$any_is_on" ] || report_overruns "$tracefs" "raise $tracefs/buffer_size_kb"
}
