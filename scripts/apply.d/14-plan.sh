# ---- From each WHAT to the plan -----------------------------------------------------------------

# Plans $1 as a tracepoint, if it looks like one and is not a module's function.
plan_tracepoint() {
	[ "$action" = trace ] || return 1
	case $1 in
	*[!-A-Za-z0-9_*?:/]* | *:*:* | events/*/*/*) return 1 ;;
	events/?*/?*) plan="$plan#tracepoint ${1#events/}$newline"; return ;;
	*/*) return 1 ;;
	?*:*[A-Za-z_*]*) ;;
	*) return 1 ;;
	esac
	choose_kernel
	reason=''
	if [ -n "$tree" ]; then
		[ ! -f "$tree/query/kprobe/$1" ] && [ ! -f "$tree/query/uprobe/$1" ] || return 1
		[ ! -f "$tree/query/why/$1" ] || IFS= read -r reason <"$tree/query/why/$1"
	fi
	plan="$plan#tracepoint ${1%:*}/${1#*:} $reason$newline"
}

# Sets $query to $1 as the name of a file in query/.
encode_query() {
	query=$1
	while [ "${query#*/}" != "$query" ]; do query=${query%%/*}%2F${query#*/}; done
}

# Plans what has to be looked up: a function, a query, a tracepoint or a path inside the tree.
plan_query() {
	plan_tracepoint "$1" && return
	case $1 in
	*[!A-Za-z0-9_.*?]*) ;;
	*) [ -z "$cache" ] || { plan_cached "$1"; return; } ;;
	esac
	require_kernel
	if [ -z "$tree" ]; then
		[ -z "$cache" ] || die "$label: a cache holds only the entries of functions, by name:" \
			"give --tree DIR, or a file that 'apply save' has made from the tree"
		case $1 in *[!A-Za-z0-9_.*?]*) cure='' ;; *) cure=' or --cache FILE' ;; esac
		die "$label is not a point or a file: to look it up, give --tree DIR$cure"
	fi
	case $1 in
	/* | ./* | ../* | func/* | file/* | module/* | sdt/* | query/* | all/*)
		plan_path "$tree/$1" || die "$label: no such point or file"
		;;
	*)
		encode_query "$1"
		plan_path "$tree/func/$1" || plan_point "$tree/query/" "/$query"
		;;
	esac
}

# plan_numbered_query FILE NUMBER:QUERY
plan_numbered_query() {
	label="$1, line ${2%%:*}: '${2#*:}'"
	plan_query "${2#*:}"
}

# Plans each line of $work/text, which is a copy of the file $1.
plan_queries() {
	text=$(scan '
	NR == 1 && index($0, "\357\273\277") == 1 { $0 = substr($0, 4) }
	{ sub(/(^|[ \t])[ \t]*(#.*)?$/, ""); sub(/^[ \t]+/, "") }
	NF { print NR ":" $0 }' "$work/text") || exit 1
	each_line "$text" plan_numbered_query "$1"
}

plan_what() {
	label=$1
	[ -z "$plan" ] || may_repeat=yes
	case $1 in
	-) plan_file -; return ;;
	*[!A-Za-z0-9_.*?]*) plan_path "$1" && return ;;
	*)
		# A file that merely has a function's name, such as ./sync, must not hide it.
		choose_kernel
		if [ -z "$tree" ] || [ ! -d "$tree/func/$1" ]; then plan_path "$1" && return; fi
		;;
	esac
	plan_query "$1"
}

make_plan() {
	find_tree
	pass_on_staleness
	read_tree_id
	first_id=$tree_id
	[ -z "$cache" ] || [ -f "$cache" ] || die "$cache: no such file; save all/kprobe there"
	case $action in
	record) plan=$(awk '!seen[$0]++') ;;
	time) plan_timing "${whats%"$newline"}" ;;
	*) each_line "$whats" plan_what ;;
	esac || exit 1
	read_tree_id
	[ "$tree_id" = "$first_id" ] || die "$tree has just moved on to another build: try again"
	[ -z "$may_repeat" ] ||
		plan=$(printf '%s' "$plan" | scan '!seen[parse($0) ? canonical() : $0]++') || exit 1
	store "$work/plan" "${plan%"$newline"}"
	warn_of_raw_filter
}

# with_slots LEAST FILE: prints the plan FILE, with a number of slots for each return probe of the
# kernel that names none. Returns are missed while more calls than that are in progress, and the
# kernel's default of 10 or so does not do for a function that sleeps. A slot takes about 64 bytes,
# so all probes together get 4 MB, unless that would leave each with no more than LEAST.
with_slots() {
	scan '
	{ wants = index($0, "r:") == 1 && !index($2, "/") && length($0) <= 4090 }
	part == "count" { count += wants; next }
	wants {
		share = count <= 16 ? 4096 : int(65536 / count)
		if (share > least + 0)
			sub(/^r/, "r" share)
	}
	{ print }
	' least="$1" part=count "$2" part=print "$2"
}

require_one_kernel() {
	[ "$(grep -c '^#id [^-]* -$' "$work/plan")" -le 1 ] || [ -n "$force" ] ||
		die "these points belong to different kernels: take them from one tree"
}

print_saved_points() {
	require_one_kernel
	text=$(scan '
	BEGIN { print "# probefs points, format 1" }
	$1 == "#id" && $2 == "-" { say("warning: some of these definitions have no build id to save") }
	$1 == "#id" && $2 != "-" { print "# build-id " $2 ($3 == "-" ? "" : " " $3) }
	sub(/^#point /, "# point ") || parse($0)' "$work/plan") || exit 1
	printf '%s\n' "$text" || die "cannot write the points"
}
