# ---- The plan ----------------------------------------------------------------------------------
#
# Beside definitions it has lines of "#id BUILD-ID SUBJECT". A subject is a module's name, a
# program's path, or "-" for the kernel. An unknown build id is "-". A line of
# "#filter EVENT FILTER" has --filter as that event takes it.

is_tree() { [ -f "$1/build-id" ] && [ -f "$1/arch" ]; }

# Prints the root of the tree that the folder $1 lies in.
tree_above() (
	CDPATH='' cd -P -- "$1" 2>/dev/null || exit
	until is_tree .; do
		[ "$PWD" != / ] && cd -P .. || exit
	done
	printf '%s\n' "$PWD"
)

# Copies stdin to the file $1, unpacked.
receive() {
	cat >"$1" || die "cannot read $label"
	case $(dd bs=2 count=1 <"$1" 2>/dev/null | od -b) in
	*' 377 376'* | *' 376 377'*) die "$label is in UTF-16: save it as plain text" ;;
	*' 037 213'*)
		gzip -dc <"$1" >"$1.plain" 2>/dev/null || die "$label is damaged or cut short"
		mv "$1.plain" "$1"
		;;
	esac
}

# Plans the kprobe, uprobe, cmdline or bootconfig text on stdin. Its build id is the one in its
# comments, as a saved all/kprobe has it, or else that of the tree $home.
plan_text() {
	label=$label home=$home scan '
	function id_of(folder,    file, id) {
		file = ENVIRON["home"] folder "/build-id"
		if (!(file in ids))
			ids[file] = ENVIRON["home"] != "" && (getline id <file) > 0 ? id : ""
		close(file)
		return ids[file]
	}
	function depend_on(id, subject) { print "#id", (id ~ /^[0-9a-f]+$/ ? id : "-"), subject }
	function define(line,    subject) {
		if (!parse(line)) {
			gsub(/[^ -~]/, "?", line)
			die(ENVIRON["label"] ", line " NR ": \"" substr(line, 1, 60) \
			    "\" is not a definition like p:GROUP/EVENT PLACE ARGS")
		}
		gsub(/[ \t]+/, " ", line)
		print line
		defined = 1
		subject = place
		if (!sub(/:[^:]*$/, "", subject))
			subject = "-"
		if (saved_id != "") {
			depend_on(saved_id, subject)
		} else if (subject != "-" && kind == "kprobe" && id_of("/module/" subject) != "") {
			depend_on(id_of(""), "-")
			depend_on(id_of("/module/" subject), subject)
		} else {
			depend_on(id_of(""), subject)
		}
	}
	NR == 1 && index($0, "\357\273\277") == 1 { $0 = substr($0, 4) }
	/^[ \t]*#.*build.id[ :=]+[0-9a-f]+/ {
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
	NF { define($0) }
	END { if (!defined) die(ENVIRON["label"] " holds no definition") }
	' >>"$work/parts" || exit 1
}

# Plans the file $1, or stdin for "-".
plan_file() {
	home=$tree
	if [ "$1" = - ]; then
		receive "$work/text"
	else
		[ -r "$1" ] || die "cannot read $1"
		home=$(tree_above "$(dirname -- "$1")") || home=$tree
		receive "$work/text" <"$1"
	fi
	plan_text <"$work/text"
}

# Passes on what the action needs to know of the why file $1, whose lines are "SUBJECT: CODE: ...".
# A boot takes long, and a missing site looks like code that never ran, so that hears the most.
pass_on_remarks() {
	why=$1 scan '
	BEGIN { FS = ": "; why = ENVIRON["why"]; at_boot = action ~ /^(bootconfig|cmdline)$/ }
	at_boot && ($1 == action || $2 == "too early") { say(why ": " $0) }
	!at_boot && $1 ~ /[+:]|^0x/ && $2 ~ /^left out( of kprobe)?$/ { left_out++ }
	$2 == "may mislead" && !seen[$0]++ { misleading[++count] = $0 }
	END {
		if (left_out)
			say(why ": " left_out " site(s) left out")
		for (i = 1; i <= count && i <= 4; i++)
			say("warning: " misleading[i])
		if (count > 4)
			say("warning: and " count - 4 " more like these: see " why)
	}' <"$1"
}

# Plans --filter as the tree rewrites it for each event of a point; $1 and $2 are as below. A tree
# that was copied has no such file.
plan_filter() {
	encoded=$(printf '%s\n' "$filter" | sed 's/%/%25/g; s/,/%2C/g; s|/|%2F|g')
	case $2 in
	/*) rewritten=$1filter/$encoded,${2#/} ;;
	*) rewritten=$1filter,$encoded$2 ;;
	esac
	[ -f "$rewritten" ] || return 0
	scan '
	BEGIN { FS = "\t" }
	$1 == "warning" { say("warning: " $2); next }
	{ print "#filter", $1, $2 }
	' <"$rewritten" >>"$work/parts"
}

# Only a tree knows which fields are big-endian. Addresses and ports mostly are.
warn_of_raw_filter() {
	case $filter in *port* | *addr*) ;; *) return ;; esac
	scan '
	part == "filters" && $1 == "#filter" { rewritten[$2] }
	part == "plan" && parse($0) && !(event in rewritten) && !warned++ {
		say("warning: no mounted tree has rewritten the filter for " event \
		    ", so it sees a big-endian field as the trace prints it")
	}' part=filters "$work/plan" part=plan "$work/plan"
}

# Notes the path in its tree of the file $2 in the folder $1, by which --explain knows its events.
plan_point_name() (
	CDPATH='' cd -P -- "$1" && printf '#point %s\n' "${PWD#"$home"/}/$2"
) >>"$work/parts"

# Plans the file of a tree whose path is $1, then the action's FORMAT, then $2.
plan_point() {
	why=$1why$2
	home=$(tree_above "$1") || home=$tree
	for format in $formats; do
		[ -f "$1$format$2" ] || continue
		plan_text <"$1$format$2"
		[ -z "$save$explain" ] || plan_point_name "$1" "$format$2"
		[ -z "$filter" ] || plan_filter "$1" "$2"
		case $action in
		remove | list) ;;
		*) [ ! -f "$why" ] || pass_on_remarks "$why" ;;
		esac
		return 0
	done
	[ -f "$why" ] || die "$label: no such point, file or function"
	die "$label has no ${formats%% *} to give:$newline$(sed 's/^/  /' <"$why")"
}

# Plans a point or a file, or returns 1 if $1 is neither.
plan_path() {
	case /$1 in
	*/query/*/*) folder=${1%/*/*}/ name=${1#"$folder"} ;;
	*) name=${1##*/} folder=${1%"$name"} ;;
	esac
	format=${name%%[,/]*}
	case $format in
	kprobe | uprobe | bootconfig | cmdline) sibling=${folder}why${name#"$format"} ;;
	*) sibling= ;;
	esac
	if [ -f "$1/why" ] || [ -f "$1/kprobe" ] || [ -f "$1/uprobe" ]; then
		plan_point "${1%/}/" ''
	elif [ -f "$sibling" ]; then
		plan_point "${folder:-./}" "${name#"$format"}"
	else
		[ -e "$1" ] && [ ! -d "$1" ] && plan_file "$1"
	fi
}

# Plans the function or glob $1 from the cache: the events of that name, or else of that symbol.
plan_cached() {
	[ -f "$work/cache" ] || { label=$cache; receive "$work/cache" <"$cache"; }
	pattern=$(printf '%s\n' "$1" | sed 's/\./[.]/g; s/?/[^ :]/g; s/\*/[^ :]*/g')
	grep -E -e '#.*build.id' -e "$pattern" "$work/cache" | tr -d '\r' | pattern=$pattern scan '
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
	' >"$work/text" || die "no function '$1' in $cache, which holds out-of-line functions only"
	home=''
	plan_text <"$work/text"
}

plan_what() {
	label=$1
	case $1 in
	-) plan_file -; return ;;
	*[!A-Za-z0-9_.*?]*) plan_path "$1" && return ;;
	*)
		# A file that merely has a function's name, such as ./sync, must not hide it.
		if [ -z "$tree" ] || [ ! -d "$tree/func/$1" ]; then plan_path "$1" && return; fi
		[ -z "$cache" ] || { plan_cached "$1"; return; }
		;;
	esac
	[ -n "$tree" ] ||
		die "$1 is not a point or a file: to look it up, give --tree DIR or --cache FILE"
	case $1 in
	/* | ./* | ../* | func/* | file/* | module/* | sdt/* | query/* | all/*)
		plan_path "$tree/$1" || die "$1: no such point or file"
		;;
	*)
		plan_path "$tree/func/$1" ||
			plan_point "$tree/query/" "/$(printf '%s\n' "$1" | sed 's|/|%2F|g')"
		;;
	esac
}

make_plan() {
	[ -z "$tree" ] || is_tree "$tree" || die "$tree is not a probefs tree: mount one there first"
	[ -n "$tree" ] || tree=$(tree_above "$(dirname -- "$0")" || tree_above .)
	[ -z "$cache" ] || [ -f "$cache" ] || die "$cache: no such file; save all/kprobe there"
	: >"$work/parts"
	while IFS= read -r what <&3; do plan_what "$what" 3<&-; done 3<"$work/whats"
	scan '!seen[parse($0) ? canonical() : $0]++' "$work/parts" >"$work/plan"
	warn_of_raw_filter
}

# with_slots LEAST FILE: prints the plan FILE, with a number of slots for each return probe of the
# kernel that names none. Returns are missed while more calls than that are in progress, and the
# kernel's default of 10 or so does not do for a function that sleeps. A slot takes about 64 bytes,
# so all probes together get 4 MB, unless that would leave each with no more than LEAST.
with_slots() {
	scan '
	{ wants = parse($0) && kind == "kprobe" && /^r:/ && length($0) <= 4090 }
	part == "count" { count += wants; next }
	wants {
		share = count <= 16 ? 4096 : int(65536 / count)
		if (share > least + 0)
			sub(/^r/, "r" share)
	}
	{ print }
	' least="$1" part=count "$2" part=print "$2"
}
