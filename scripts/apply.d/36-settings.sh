# ---- An event's switch, filter and triggers -----------------------------------------------------
#
# FOLDER is the event's folder, in an instance or at the top.

# Sets $switch to the state of the event in FOLDER: 0 or 1, and "*" if it has triggers.
read_switch() {
	switch=0
	read -r switch <"$1/enable"
} 2>/dev/null

# Sets $old_filter to the filter of the event in FOLDER, or to 0, which stands for none. The file
# gives its text only to the first read, and the shell's own reads are of one byte.
read_filter() {
	old_filter=$(tr '\n' ' ' <"$1/filter")
	old_filter=${old_filter% }
	case $old_filter in '' | none | *parse_error:*) old_filter=0 ;; esac
} 2>/dev/null

# Sets $listed to the triggers of the event in FOLDER, as the kernel lists them.
read_triggers() {
	listed=''
	read_switch "$1"
	case $switch in *'*') listed=$(grep -v '^#' "$1/trigger" 2>/dev/null) || : ;; esac
}

# Sets $trigger and $condition to what has to be written for the trigger that is listed as $1.
spell_trigger() {
	trigger=${1% \[active\]} trigger=${trigger% \[paused\]}
	condition=${trigger#"${trigger%% *}"} trigger=${trigger%% *}
	case $trigger in
	hist:keys=*) ;;
	hist:*) trigger=hist:name=${trigger#hist:} ;;
	*:count=*) trigger=${trigger%:count=*}:${trigger##*=} ;;
	*) trigger=${trigger%:unlimited} ;;
	esac
}

# remove_trigger FOLDER LISTED
remove_trigger() {
	spell_trigger "$2"
	put "$1/trigger" "!$trigger$condition"
}

# remove_trigger_unless KEPT FOLDER LISTED: KEPT has a trigger on each line.
remove_trigger_unless() {
	case $newline$1$newline in *"$newline$3$newline"*) ;; *) remove_trigger "$2" "$3" || : ;; esac
}

# A histogram stays while another uses its variables, so this may take several rounds.
clear_triggers() {
	uncleared=''
	while read_triggers "$1" && [ "$listed" != "$uncleared" ]; do
		[ -n "$listed" ] || return 0
		uncleared=$listed
		each_line "$listed" remove_trigger_unless '' "$1"
	done
	# This drops the histograms whose listing the kernel does not take back.
	[ -z "$listed" ] || true 2>/dev/null >"$1/trigger" || :
}

# restore_trigger FOLDER LISTED: unless it is in $listed.
restore_trigger() {
	case $newline$listed$newline in *"$newline$2$newline"*) return 0 ;; esac
	spell_trigger "$2"
	case $2 in *' [paused]') trigger=$trigger:pause ;; esac
	if ! put "$1/trigger" "$trigger$condition"; then
		say "cannot give ${1#*/events/} its trigger back: $trigger$condition"
		is_restored=''
	elif [ "${trigger%%:*}" = hist ]; then
		say "warning: the histogram of ${1#*/events/} is back, but has lost its counts"
	fi
}

# restore_settings FOLDER SWITCH FILTER TRIGGERS: touches only what differs, to spare histograms.
restore_settings() {
	is_restored=yes
	read_filter "$1"
	[ "$old_filter" = "$3" ] || put "$1/filter" "$3" || is_restored=''
	read_triggers "$1"
	each_line "$listed" remove_trigger_unless "$4" "$1"
	each_line "$4" restore_trigger "$1"
	put "$1/enable" "$2" && [ -n "$is_restored" ]
}

# switch_on INSTANCE EVENTS: from the last. Of the uprobes at one address, the one that was switched
# on last fires first, and their lines are listed as they run.
switch_on() {
	reversed=''
	for event in $2; do reversed="$event $reversed"; done
	for event in $reversed; do
		put "$1/events/$event/enable" 1 || die "the kernel cannot switch $event on; see dmesg"
	done
}

# each_filter COMMAND...: runs it with each event and --filter as that event takes it.
each_filter() {
	rewritten=''
	[ -z "$filter" ] || rewritten=$(grep '^#filter ' "$work/plan")
	for event in $events; do
		own_filter=$filter
		case $rewritten in *"#filter $event "*)
			own_filter=${rewritten#*"#filter $event "} own_filter=${own_filter%%"$newline"*}
		esac
		"$@" "$event" "$own_filter"
	done
}

# set_filter FOLDER FILTER. On failure, here and below, $refused is the text at fault.
set_filter() {
	refused=$filter
	[ -z "$2" ] || put "$1/filter" "$2"
}

# set_trigger FOLDER FILTER TRIGGER: a trigger does not heed its event's filter, so it gets a copy.
set_trigger() {
	refused=${3%% *}
	case $3 in
	*' if '*) put "$1/trigger" "${3%% if *} if (${3#* if })${2:+ && ($2)}" ;;
	*) put "$1/trigger" "$3${2:+ if $2}" ;;
	esac
}

# For the event $2 of the instance whose folder is $1.
die_unconfigured() {
	say "$2 does not take '$refused'; its fields are:" \
		"$(sed -n '/common_/d; /__probe_/d; s/.*field:.* \([A-Za-z0-9_]*\)[^ ]*;.offset.*/\1/p' \
			"$1/events/$2/format" | xargs)"
	show_error_log "$1" "${refused#hist:}"
	exit 1
}
