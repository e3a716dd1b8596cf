# ---- Points of a tree ---------------------------------------------------------------------------

# Passes on what the action needs to know of the why file $1, whose lines are "SUBJECT: CODE: ...".
# A boot takes long, and a missing site looks like code that never ran, so that hears the most.
pass_on_remarks() {
	why=$1 scan '
	BEGIN { FS = ": "; why = ENVIRON["why"]; at_boot = action ~ /^(bootconfig|cmdline)$/ }
	at_boot && ($1 == action || $2 == "too early") { say(why ": " $0) }
	!at_boot && $1 ~ /[+:]|^0x/ && $2 ~ /^left out( of kprobe)?$/ { left_out++ }
	action == "time" && /^a return probe misses/ { say("warning: " $0) }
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
	text=$(scan '
	BEGIN { FS = "\t" }
	$1 == "warning" { say("warning: " $2); next }
	{ print "#filter", $1, $2 }
	' <"$rewritten") || exit 1
	plan=$plan${text:+$text$newline}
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
plan_point_name() {
	text=$(CDPATH='' cd -P -- "$1" && printf '#point %s\n' "${PWD#"$home"/}/$2") || exit 1
	plan=$plan$text$newline
}

# Plans the file of a tree whose path is $1, then the action's FORMAT, then $2.
plan_point() {
	why=$1why$2
	home=$(tree_above "$1") && is_tree "$home" || home=$tree
	for format in $formats; do
		[ -f "$1$format$2" ] || continue
		plan_text <"$1$format$2" || die "$1$format$2 holds no definition"
		if [ -n "$save$explain" ] || [ "$action" = save ]; then plan_point_name "$1" "$format$2"; fi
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
