# ---- Whose events they are ----------------------------------------------------------------------
#
# perf probe chooses the same event names, so a name does not say whose an event is. The ledger
# does: it holds the lines that we have written. A line goes there before it goes to the kernel.

open_ledger() {
	ledger=$records.events
	store "$ledger" ''
	kprobes=$tracefs/kprobe_events uprobes=$tracefs/uprobe_events
	[ -e "$kprobes" ] || kprobes=/dev/null
	[ -e "$uprobes" ] || uprobes=/dev/null
}

# The empty line ends one that a full disk has cut short.
enter_in_ledger() { store "$ledger" "$newline$1"; }

print_own_probes() {
	scan '
	part == "kernel" && parse($0) { present[event]; line[++count] = $0 }
	part == "ledger" && !count { exit }
	part == "ledger" && parse($0) && event in present { ours[canonical()]; known[event] }
	END {
		for (i = 1; i <= count; i++)
			if (parse(line[i]) && event in known && canonical() in ours)
				print line[i]
	}' part=kernel "$kprobes" "$uprobes" part=ledger "$ledger"
}

# A ledger that cannot be rewritten stays as it is, since lines too many do no harm.
prune_ledger() {
	text=$(print_own_probes) || return
	[ -n "$text" ] || { rm -f "$ledger"; return; }
	printf '%s\n' "$text" 2>/dev/null >"$ledger.new" && mv "$ledger.new" "$ledger" && return
	rm -f "$ledger.new"
}

# Sets $states to "STATE:KIND:EVENT" for each event of the plan, and $events to their names.
# A state is absent, same, changed or foreign.
survey() {
	states=$(scan '
	!parse($0) { next }
	part == "kernel" { present[event]++; line[++lines] = $0 }
	part == "plan" {
		if (!wanted[event]++)
			order[++count] = event
		kinds[event] = kind
		if (event in present)
			planned[canonical()] = slots
	}
	part == "ledger" && event in wanted && event in present { ours[canonical()] }
	END {
		for (i = 1; i <= lines; i++) {
			if (!parse(line[i]) || !(event in wanted))
				continue
			text = canonical()
			matching[event] += (text in planned) && (!slots || slots >= planned[text])
			foreign[event] += !(text in ours)
		}
		for (i = 1; i <= count; i++) {
			event = order[i]
			same = matching[event] == wanted[event] && present[event] == wanted[event]
			print (!present[event] ? "absent" : same ? "same" : \
			       foreign[event] ? "foreign" : "changed") ":" kinds[event] ":" event
		}
	}' part=kernel "$kprobes" "$uprobes" part=plan "$work/plan" part=ledger "$ledger") || exit 1
	store "$work/states" "$states"
	events=''
	for entry in $states; do events="$events ${entry##*:}"; done
}

# Sets $state, $kind and $event from a word of $states.
read_state() { state=${1%%:*} event=${1##*:} kind=${1#*:} kind=${kind%%:*}; }

refuse_foreign_events() {
	case $states in *foreign:*) [ -z "$replace" ] || return 0 ;; *) return 0 ;; esac
	event=${states#*foreign:*:}
	die "someone else has defined ${event%%"$newline"*} differently: $1, or use --replace"
}
