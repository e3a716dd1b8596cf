# ---- add, remove and list -----------------------------------------------------------------------
#
# A histogram that has been removed can be put back, but its counts cannot. So add sets the new
# triggers beside the old histograms, and removes those only when all else has worked.

# set_aside_histogram EVENT LISTED: removes any other trigger at once.
set_aside_histogram() {
	case $2 in
	hist:*) old_histograms="$old_histograms$1 $2$newline" has_histogram=yes ;;
	*) remove_trigger "$tracefs/events/$1" "$2" || die "cannot remove the trigger $2 of $1" ;;
	esac
}

# try_trigger EVENT FILTER TRIGGER: one that is refused only for being there already comes later.
try_trigger() {
	set_trigger "$tracefs/events/$1" "$2" "$3" && return
	[ "$has_histogram:${3%%:*}" = yes:hist ] || die_unconfigured "$tracefs" "$1"
	[ ! -e "$tracefs/error_log" ] || case $(tail -n 3 "$tracefs/error_log") in
	*error:*already*Command:*) ;;
	*) die_unconfigured "$tracefs" "$1" ;;
	esac
	clashing="$clashing$1 "
}

# configure_event EVENT FILTER
configure_event() {
	set_filter "$tracefs/events/$1" "$2" || die_unconfigured "$tracefs" "$1"
	[ -n "$triggers" ] || return 0
	has_histogram=''
	read_triggers "$tracefs/events/$1"
	each_line "$listed" set_aside_histogram "$1"
	each_line "$triggers" try_trigger "$1" "$2"
}

# Takes "EVENT LISTED".
remove_old_histogram() {
	case $clashing in *" ${1%% *} "*) return 0 ;; esac
	remove_trigger "$tracefs/events/${1%% *}" "${1#* }" ||
		die "cannot remove the histogram of ${1%% *}: does another use its variables?"
}

# replace_clashing_triggers EVENT FILTER
replace_clashing_triggers() {
	case $clashing in *" $1 "*) ;; *) return 0 ;; esac
	clear_triggers "$tracefs/events/$1"
	each_line "$triggers" set_trigger "$tracefs/events/$1" "$2" || die_unconfigured "$tracefs" "$1"
}

warn_if_tracing_is_off() {
	is_on=1
	{ read -r is_on <"$tracefs/tracing_on"; } 2>/dev/null
	[ "$is_on" != 0 ] ||
		say "warning: nothing is recorded while tracing is off: echo 1 >$tracefs/tracing_on"
}

do_add() {
	add_events
	steps='' old_histograms='' clashing=' '
	[ -z "$filter$triggers$enable" ] || for entry in $states; do
		case $entry in same:*) add_settings_steps "${entry##*:}" ;; esac
	done
	[ -z "$steps" ] || note "$steps"
	[ -z "$filter$triggers" ] || each_filter configure_event
	[ -z "$enable" ] || switch_on "$tracefs" "$events"

	trap '' INT TERM HUP PIPE
	each_line "$old_histograms" remove_old_histogram
	[ "$clashing" = ' ' ] || each_filter replace_clashing_triggers
	settle_events "$events"
	[ -z "$journal" ] || rm "$journal" || exit 1
	journal=''

	for entry in $states; do
		case $entry in absent:*) state=added ;; same:*) state=kept ;; *) state=replaced ;; esac
		echo "$state ${entry##*:}"
	done
	[ -z "$enable" ] || warn_if_tracing_is_off
	warn_of_cut_stacks
}

# The instance $1 is from an apply that kept no journal, if none is left and its process has gone.
remove_stray_instance() {
	owner=${1##*/probefs-} owner=${owner%-calls}
	case $owner in *[!0-9]*) return 0 ;; esac
	case $others in *".journal.$owner."*) return 0 ;; esac
	identify "$owner" || remove_instance "$1" || status=1
}

# Removes the events of the words $1 of $states, and leaves in $busy those that are in use.
remove_events() {
	busy=''
	for entry in $1; do
		[ -z "$interrupted" ] || exit 130
		read_state "$entry"
		[ "$state" != absent ] || continue
		if delete_event "$kind" "$event"; then
			removed="$removed $event"
			echo "removed $event"
		else
			busy="$entry $busy"
		fi
	done
}

do_remove() {
	if [ -n "$all" ]; then
		find_other_journals ''
		find_matches "$tracefs/instances" 'probefs-[0-9]*'
		each_line "$matches" remove_stray_instance
	fi
	survey
	refuse_foreign_events 'leave it to them'
	count_hits
	report_misses
	prepare_deleting
	# A signal waits until the event in hand is whole or gone.
	trap 'interrupted=yes' INT TERM HUP PIPE
	removed=''
	remove_events "$states"
	# One event's histogram may have needed another's.
	[ -z "$removed" ] || remove_events "$busy"
	for entry in $busy; do
		say "cannot remove ${entry##*:} while it is in use: stop what is tracing it"
		status=1
	done
	settle_events "$removed"
}

do_list() {
	survey
	prune_ledger
	unlock
	any_is_on=''
	for entry in $states; do
		read_state "$entry"
		read_switch "$tracefs/events/$event"
		case $state$switch in
		same1*) state=on any_is_on=yes ;;
		same*) state=off ;;
		esac
		echo "$state $event"
	done
	count_hits
	report_misses
	[ -n "$any_is_on" ] || return 0
	count_records "$tracefs"
	report_overruns "raise $tracefs/buffer_size_kb"
	warn_if_tracing_is_off
}
