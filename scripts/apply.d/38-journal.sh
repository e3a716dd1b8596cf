# ---- Taking back --------------------------------------------------------------------------------
#
# Before a run changes anything, it notes in its journal how to undo that. A trace that ends, an add
# that fails and the next apply after a "kill -9" all follow such a journal. Its steps are:
#
#   reader IDENTITY, instance NAME, synthetic NAME, work FOLDER     things to get rid of
#   delete EVENT KIND                       the event is new, or has replaced one
#   define EVENT KIND LINE, own EVENT LINE  the one that it replaced, and its line in the ledger
#   trigger EVENT TEXT, filter EVENT TEXT, switch EVENT 0|1         its settings
#   settled EVENT                           cancels the steps above for that event
#
# Steps come in batches between "begin" and "end", so that one that was cut short does not count.
# Traces that share an event all have its steps, and the last one to end takes them.

JOURNAL_HEADING='probefs-apply journal, format 1'

note() {
	[ -n "$journal" ] || set -- "work $work$newline$1"
	journal=$records.journal.$self
	[ -s "$journal" ] || store "$journal" "$JOURNAL_HEADING"
	note_in "$1" "$journal"
}

note_in() { store "$2" "${newline}begin$newline$1${newline}end"; }

# Sets $others to the journals other than $1, one on each line.
find_other_journals() {
	find_matches "${records%/*}" 'probefs-apply.journal.*'
	others=$matches
	[ -z "$1" ] || case $others in *"$1$newline"*)
		others=${others%%"$1$newline"*}${others#*"$1$newline"}
	esac
}

# Prints the steps of the journal $1 that still hold. What uses events goes first, newest first.
print_steps() {
	scan '
	NR == 1 && $0 != heading { die(FILENAME " is from a later version of apply: use that one") }
	$0 == "begin" { count = whole; next }
	$0 == "end" { whole = count; next }
	NR > 1 && NF { step[++count] = $0; verb[count] = $1; subject[count] = $2 }
	END {
		for (i = 1; i <= whole; i++)
			if (verb[i] == "settled")
				settled[subject[i]] = i
		for (i = 1; i <= whole; i++)
			if (i <= settled[subject[i]] + 0)
				continue
			else if (verb[i] ~ /^(reader|instance|synthetic)$/)
				users = step[i] "\n" users
			else
				rest = rest step[i] "\n"
		printf "%s%s", users, rest
	}' heading="$JOURNAL_HEADING" "$1"
}

# Prints the steps for events from the journals in $others, each once.
print_others_steps() {
	each_line "$others" print_steps | awk 'index($2, "/") && $1 != "work" && !seen[$0]++'
}

# Takes a share in those events of the survey that other traces have added.
share_events() {
	find_other_journals "$journal"
	[ -n "$others" ] || return 0
	text=$(print_others_steps | awk 'part == "states" && sub(/^same:[a-z]*:/, "") { kept[$0] }
		part == "steps" && $2 in kept' part=states "$work/states" part=steps -) || exit 1
	[ -z "$text" ] || note "$text"
}

# Tells running traces that the events $1 are no longer theirs to take back.
settle_events() {
	find_other_journals "$journal"
	[ -n "$others" ] || return 0
	text=''
	for event in $1; do text="${text}settled $event$newline"; done
	each_line "$others" note_in "$text"
}

add_step() { steps="$steps$1 $2$newline"; }

# Adds to $steps what restores the settings of the event $1.
add_settings_steps() {
	read_filter "$tracefs/events/$1"
	read_triggers "$tracefs/events/$1"
	each_line "$listed" add_step "trigger $1"
	add_step "filter $1" "$old_filter"
	add_step "switch $1" "${switch%\*}"
}

clear_listed_event() { clear_triggers "$1/events/${2%%:*}/${2#*:}"; }

# A histogram with variables holds on to its instance, as does a reader that has yet to die.
remove_instance() {
	[ -d "$1" ] && ! rmdir "$1" 2>/dev/null || return 0
	for attempt in 1 2 3 4 5 6 7 8 9 10; do
		[ $attempt -le 3 ] || pause
		put "$1/events/enable" 0
		each_line "$(cat "$1/set_event")" clear_listed_event "$1"
		rmdir "$1" 2>/dev/null && return
	done
	say "cannot remove $1 while it is in use: stop what reads it, then run apply remove --all"
	return 1
}

take_step() {
	verb=${1%% *} subject=${1#* }
	detail=${subject#* }
	[ "$verb" = work ] || subject=${subject%% *}
	case $spared in *" $subject "*) return 0 ;; esac
	"undo_$verb" "$subject" "$detail" || failed="$failed$subject "
}

undo_reader() { [ "${1##*.}" != "$namespace" ] || ! is_running "$1" || kill -9 "${1%%.*}" || :; }
undo_instance() { remove_instance "$tracefs/instances/$1"; }
undo_work() { case $1 in "$work") ;; */probefs-apply.??????) rm -rf "$1" ;; esac; }
undo_own() { (enter_in_ledger "$2"); }
undo_trigger() { wanted_triggers=$wanted_triggers$2$newline; }
undo_filter() { wanted_filter=$2; }

undo_synthetic() {
	[ ! -d "$tracefs/events/synthetic/$1" ] || put "$tracefs/synthetic_events" "!$1" ||
		{ say "cannot remove synthetic/$1 while it is in use"; return 1; }
}

undo_delete() {
	delete_event "$2" "$1" && return
	say "$1 is in use elsewhere, so it stays"
	spared="$spared$1 "
	return 1
}

undo_define() {
	put "$tracefs/${2%% *}_events" "${2#* }" || { say "cannot define this again: ${2#* }"; return 1; }
}

undo_switch() {
	set -- "$1" "$2" "$wanted_triggers"
	wanted_triggers=''
	[ ! -d "$tracefs/events/$1" ] || restore_settings "$tracefs/events/$1" "$2" "$wanted_filter" "$3" ||
		{ say "cannot restore the settings of $1"; return 1; }
}

# Follows the journal $1, and removes it. The steps that fail stay, for the next apply to try.
take_back() {
	undoing=$(print_steps "$1") || return
	find_other_journals "$1"
	spared=' ' failed='' wanted_triggers=''
	[ -z "$others" ] || spared=" $(print_others_steps | awk '$1 == "delete" { printf "%s ", $2 }')"
	prepare_deleting
	each_line "$undoing" take_step
	[ -n "$failed" ] || { rm -f "$1"; return; }
	text=$(printf '%s\n' "$undoing" | failed=" $failed" awk '
		$1 != "work" && !index(ENVIRON["failed"], " " $2 " ") && !seen[$2]++ { print "settled", $2 }')
	(note_in "$text" "$1")
	return 1
}

take_back_if_dead() {
	owner=${1##*.journal.}
	! is_running "$owner" || return 0
	if [ "$action" = list ]; then
		say "warning: process ${owner%%.*} did not clean up; apply remove --all does that"
	elif take_back "$1"; then
		say "took back what process ${owner%%.*} had left"
	elif [ -n "$all" ]; then
		status=1
	fi
}

take_back_dead_runs() {
	find_other_journals ''
	each_line "$others" take_back_if_dead
}
