# ---- Defining and deleting events ---------------------------------------------------------------

prepare_deleting() {
	find_matches "$tracefs/instances" '*'
	instances=$matches
	definitions=$(cat "$kprobes" "$uprobes")
}

# is_off_in EVENT INSTANCE
is_off_in() {
	read_switch "$2/events/$1"
	[ "$switch" = 0 ]
}

is_unused() { each_line "$instances" is_off_in "$1"; }

# Prints the lines that the event $1 had at prepare_deleting.
print_definition() { printf '%s\n' "$definitions" | scan 'parse($0) && event == name' name="$1" -; }

put_if_new() { put "$@" || :; }

# Deletes the event $2 of kind $1, or leaves it whole: asked to delete an event that is in use,
# the kernel drops all of its probes but one before it refuses.
delete_event() {
	is_unused "$2" || return
	folder=$tracefs/events/$2
	read_triggers "$folder"
	set -- "$1" "$2" "${switch%\*}" "$listed"
	if [ "$switch" != 0 ]; then
		put "$folder/enable" 0
		clear_triggers "$folder"
	fi
	put "$tracefs/$1_events" "-:$2" || [ ! -d "$folder" ] && return
	each_line "$(print_definition "$2")" put_if_new "$tracefs/$1_events"
	read_filter "$folder"
	restore_settings "$folder" "$3" "$old_filter" "$4"
	return 1
}

# Deletes the event of read_state, for another of its name.
make_way() {
	is_unused "$event" || die "cannot replace $event while it is in use: stop what is tracing it"
	text=$(print_definition "$event") || exit 1
	old_kind=kprobe
	case ${text#* } in /*) old_kind=uprobe ;; esac
	steps="delete $event $kind$newline"
	each_line "$text" add_step "define $event $old_kind"
	[ "$state" = foreign ] || each_line "$text" add_step "own $event"
	add_settings_steps "$event"
	note "$steps"
	case $switch in 1*) were_on="$were_on $event" ;; esac
	delete_event "$old_kind" "$event" && return
	note "settled $event"
	die "cannot replace $event while it is in use: stop what is tracing it"
}

# Prints the lines to be written. They keep their order: probes at one address fire in that order.
print_new_lines() {
	if grep -q maxactive "$tracefs/README" 2>/dev/null; then
		set +f
		set -- "$tracefs"/per_cpu/cpu*
		set -f
		with_slots $(($# > 5 ? 2 * $# : 10)) "$work/plan"
	else
		cat "$work/plan"
	fi | scan '
	part == "states" && sub(/^same:[a-z]*:/, "") { kept[$0]; any_is_kept = 1 }
	part == "plan" && /^[pr]/ && !(any_is_kept && parse($0) && event in kept)
	' part=states "$work/states" part=plan -
}

define_probe() {
	place=${1#* }
	case ${place%% *} in */*) kind=uprobe ;; *) kind=kprobe ;; esac
	put "$tracefs/${kind}_events" "$1" && return
	say "the kernel refused this line, so nothing is added: $1"
	show_error_log "$tracefs" "${1%% *}" || say "error_log gives no reason; dmesg may"
	exit 1
}

add_events() {
	each_planned '#id' check_build_id
	survey
	refuse_foreign_events 'name yours with as=NAME'
	steps='' replaced='' were_on=''
	for entry in $states; do
		read_state "$entry"
		[ -w "$tracefs/${kind}_events" ] || die "cannot write $tracefs/${kind}_events:" \
			"that takes root, and a kernel built with $kind events"
		case $state in
		absent)
			[ ! -d "$tracefs/events/$event" ] ||
				die "$event is an event of another kind: name yours with as=NAME"
			add_step "delete $event" "$kind"
			;;
		changed | foreign) replaced="$replaced $entry" ;;
		esac
	done
	[ "$action" = add ] || share_events
	[ -n "$steps$replaced" ] || return 0
	lines=$(print_new_lines)
	[ -n "$lines" ] || die "cannot read the plan in $work"
	enter_in_ledger "$lines"
	note "$steps"
	[ -z "$replaced" ] || prepare_deleting
	for entry in $replaced; do
		read_state "$entry"
		make_way
	done
	each_line "$lines" define_probe
	switch_on "$tracefs" "$were_on"
}
