# ---- Reading definitions into the plan ----------------------------------------------------------
#
# The plan grows in $plan, and ends up in $work/plan. Beside definitions it has these lines:
#
#   #id BUILD-ID SUBJECT      a module's name, a program's path, or "-" for the kernel;
#                             an unknown build id is "-"
#   #filter EVENT FILTER      --filter as that event takes it
#   #point PATH               the file of the tree that definitions came from
#   #tracepoint GLOB REASON   events of the target's own, and why the tree has no such point
#   #time ...                 see "How long calls take"

# Copies stdin to the file $1, unpacked and with plain line ends.
receive() {
	cat >"$1" || die "cannot copy $label to ${work%/*}: if that is full, set TMPDIR to another directory"
	case $(dd bs=2 count=1 <"$1" 2>/dev/null | od -b) in
	*' 377 376'* | *' 376 377'*) die "$label is in UTF-16: save it as plain text" ;;
	*' 037 213'*)
		gzip -dc <"$1" >"$1.plain" 2>/dev/null ||
			die "$label is damaged or cut short, or ${work%/*} has no room to unpack it"
		mv "$1.plain" "$1" || exit 1
		;;
	esac
	return_key=$(printf '\r')
	grep -q "$return_key" "$1" || return 0
	sed "s/$return_key\$//" "$1" | tr '\r' '\n' >"$1.plain" && mv "$1.plain" "$1" && return
	die "cannot copy $label to ${work%/*}: if that is full, set TMPDIR to another directory"
}

# Plans the kprobe, uprobe, cmdline or bootconfig text on stdin. Its build id is the one in its
# comments, as a saved file has it, or else that of the tree $home. Returns 3 for a file of queries.
plan_text() {
	text=$(label=$label home=$home scan '
	function id_of(folder,    file, id) {
		if (!(folder in ids)) {
			file = ENVIRON["home"] folder "/build-id"
			ids[folder] = ENVIRON["home"] != "" && (getline id <file) > 0 ? id : ""
			close(file)
		}
		return ids[folder]
	}
	function depend_on(id, subject) {
		if (!noted[id, subject]++)
			print "#id", (id ~ /^[0-9a-f]+$/ ? id : "-"), subject
	}
	function define(line,    subject) {
		if (!parse(line) || event !~ /^[A-Za-z_][-A-Za-z0-9_]*\/[A-Za-z_][A-Za-z0-9_]*$/) {
			gsub(/[^ -~]/, "?", line)
			die(ENVIRON["label"] ", line " NR ": \"" substr(line, 1, 60) \
			    "\" is not a definition like p:GROUP/EVENT PLACE ARGS")
		}
		defined = 1
		subject = place
		if (!index(subject, ":") || !sub(/:[^:]*$/, "", subject))
			subject = "-"
		if (is_saved) {
			if (kind == "kprobe" && "-" in saved_ids)
				depend_on(saved_ids["-"], "-")
			depend_on(subject in saved_ids ? saved_ids[subject] : "", subject)
		} else if (saved_id != "") {
			depend_on(saved_id, subject)
		} else if (subject != "-" && kind == "kprobe" && id_of("/module/" subject) != "") {
			depend_on(id_of(""), "-")
			depend_on(id_of("/module/" subject), subject)
		} else {
			depend_on(id_of(""), subject)
		}
		print words[1], words[2] arguments()
	}
	NR == 1 && index($0, "\357\273\277") == 1 { $0 = substr($0, 4) }
	!in_bootconfig && /^[pr][0-9]*:/ && !index($0, "#") { define($0); next }
	/^# probefs points, format / {
		if ($5 != 1)
			die(ENVIRON["label"] " was saved by a later version of apply: use that one")
		is_saved = 1
		split("", saved_ids)
	}
	is_saved && /^# build-id / { saved_ids[NF > 3 ? $4 : "-"] = $3; next }
	is_saved && sub(/^# point /, "#point ") { print; next }
	/^[ \t]*#.*build.id[ :=]+[0-9a-f]+/ {
		is_saved = 0
		sub(/.*build.id[ :=]+/, "")
		sub(/[^0-9a-f].*/, "")
		saved_id = $0
		next
	}
	{ sub(/[ \t\r]*(#.*)?$/, ""); sub(/^[ \t]+/, "") }
	/^(ftrace|kernel)\./ { in_bootconfig = 1 }
	in_bootconfig {
		if (match($0, /^ftrace\.event\.kprobes\.[A-Za-z0-9_]+/))
			block = substr($0, 22, RLENGTH - 21)
		if (/^[^"]*=/)
			in_probes = /^([^"]*[ \t.{])?probes[ \t]*[+:]?=/
		while (in_probes && match($0, /"[^"]*"|\047[^\047]*\047/)) {
			value = substr($0, RSTART + 1, RLENGTH - 2)
			$0 = substr($0, RSTART + RLENGTH)
			define("p:kprobes/" block " " value)
		}
		next
	}
	sub(/^(.* )?kprobe_event=/, "") {
		count = split($1, probe, ";")
		for (i = 1; i <= count; i++) {
			gsub(/,/, " ", probe[i])
			define(probe[i])
		}
		next
	}
	!defined && /^[A-Za-z0-9_*?.][\t -~]*$/ && !/^[a-z][0-9]*[: \t]/ { holds_queries = 1; exit }
	NF { define($0) }
	END {
		if (holds_queries)
			exit 3
		if (!defined)
			die(ENVIRON["label"] " holds no definition")
	}')
	case $? in
	0) plan=$plan$text$newline ;;
	3) return 3 ;;
	*) exit 1 ;;
	esac
}

# Plans the file $1, or stdin for "-".
plan_file() {
	# A tree that was chosen by the target's build id says nothing of where a file is from.
	if [ -n "$kernels" ]; then home=''; else home=$tree; fi
	if [ "$1" = - ]; then
		receive "$work/text"
	else
		[ -r "$1" ] || die "cannot read $1"
		if above=$(tree_above "$1") && is_tree "$above"; then home=$above; fi
		receive "$work/text" <"$1"
	fi
	may_repeat=yes
	plan_text <"$work/text" || plan_queries "$1"
}

# Plans the function or glob $1 from the cache: the events of that name, or else of that symbol.
plan_cached() {
	if [ ! -f "$work/cache" ]; then
		label=$cache
		receive "$work/cache" <"$cache"
		case $action in add | trace | time | save)
			say "a cache has no inlined copies, so calls that the compiler has inlined will not" \
				"show; a file from 'apply save' has them"
		esac
	fi
	pattern=$(printf '%s\n' "$1" | sed 's/\./[.]/g; s/?/[^ :]/g; s/\*/[^ :]*/g')
	text=$(grep -E -e '#.*build.id' -e "$pattern" "$work/cache" | pattern=$pattern scan '
	BEGIN { wanted = "^" ENVIRON["pattern"] }
	!parse($0) { print; next }
	{
		sub(/.*\//, "", event)
		if (split(place, half, ":") == 2)
			sub("^" half[1] "__", "", event)
		sub(/.*:/, "", place)
	}
	event ~ (wanted "(__[0-9][0-9]?[0-9]?)?$") { by_name = 1; print; next }
	place ~ (wanted "([.+].*)?$") { by_symbol = by_symbol $0 "\n" }
	END { if (!by_name) printf "%s", by_symbol; exit !by_name && by_symbol == "" }
	') || die "no function '$1' in $cache, which holds out-of-line functions only"
	home='' may_repeat=yes
	: >"$work/text"
	store "$work/text" "$text"
	plan_text <"$work/text"
}
