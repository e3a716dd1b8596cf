# ---- The probes that time a function ------------------------------------------------------------
#
# Each copy of the function that takes a return probe gets a pair of events, and a line in the plan:
#
#   #time NUMBER EVENT PLACE SIDE TYPE
#
# The events are EVENT_in and EVENT_out. With --by, the one that SIDE names has a field "by" of that
# type; otherwise both words are "-".

is_by_result() { [ "$by" = ret ] || [ "$by" = '$retval' ]; }

# With nothing to look the function $1 up in, the kernel is left to find it and to judge it.
plan_bare_function() {
	case $1 in *[!A-Za-z0-9_.:]*) die "$1 has to be looked up: give --tree DIR" ;; esac
	case $by in
	'' | ret | '$retval') fetch='' ;;
	*[!!-~]* | [A-Za-z_]*) die "without a tree, --by takes ret or a fetch such as \$arg2:s32, not '$by'" ;;
	*) fetch=" by=$by" ;;
	esac
	say "with no tree, nothing tells whether $1 is also inlined; such calls are not timed"
	plan="r:time/out $1${newline}p:time/in $1$fetch$newline"
}

# Plans the returns of the function $1, and its entries if they have to give a value.
plan_function() {
	label=$1
	if [ -n "$cache" ]; then
		plan_cached "$1"
		plan=$plan$(printf '%s' "$plan" | scan 'parse($0) {
			if (index(place, "/"))
				die("a cache does not tell whether a program survives a return probe: give --tree DIR")
			print "r:time/out", place
		}')$newline || exit
		return
	fi
	require_kernel
	[ -n "$tree" ] || { plan_bare_function "$1"; return; }
	if [ -d "$tree/func/$1/return" ]; then plan_query "func/$1/return"; else plan_query "$1%return"; fi
	[ -n "$by" ] && ! is_by_result || return 0
	label="$1 by=$by"
	encode_query "$label"
	# A tree that was copied has no queries, but an entry comes with its parameters.
	if [ -f "$tree/query/why/$query" ]; then plan_query "$label"; else plan_query "$1"; fi
}

plan_timing() {
	case $1 in
	*"$newline"* | *[/%\ ]*) misuse "time takes the name of one function" ;;
	esac
	plan_function "$1"
	may_repeat=yes
	if is_by_result; then side=out; else side=${by:+in}; fi
	plan=$(printf '%s' "$plan" | by=$by scan '
	function split_place(text) {
		base = text
		offset = 0
		if (match(text, /[+:]0x[0-9a-f]+$/))
			offset = from_hex(substr(text, RSTART + 3))
		else if (match(text, /\+[0-9]+$/))
			offset = substr(text, RSTART + 1) + 0
		if (RSTART)
			base = substr(text, 1, RSTART - 1)
	}
	function fetch_named(name,    i) {
		for (i = 3; i <= word_count; i++)
			if (index(words[i], name "=") == 1)
				return substr(words[i], length(name) + 2)
	}
	# The entry that has the values may lie a few instructions into the function.
	function find_entry(start,    wanted, least, i, found) {
		split_place(start)
		wanted = base
		least = offset
		for (i = 1; i <= entries; i++) {
			split_place(entry[i])
			if (base == wanted && offset >= least && offset < least + 64 && (!found || offset < best)) {
				found = i
				best = offset
			}
		}
		return found
	}
	$1 == "#id" { print }
	!parse($0) { next }
	is_return && !seen[place]++ {
		start[++count] = place
		result[count] = fetch_named("ret")
		if (event == "time/out")
			result[count] = "$retval"
	}
	!is_return {
		entry[++entries] = place
		value[entries] = fetch_named(ENVIRON["by"])
		if (value[entries] == "")
			value[entries] = fetch_named("by")
	}
	END {
		if (!count)
			die("time needs a return probe, which this function would not survive; trace its" \
			    " entry and its return/ instead")
		if (count > 64)
			die("that is " count " functions, and time takes 64")
		for (n = 1; n <= count; n++) {
			at = start[n]
			fetch = side == "out" ? result[n] : ""
			if (side == "in" && (i = find_entry(at))) {
				at = entry[i]
				fetch = value[i]
			}
			if (side != "" && fetch == "")
				die(start[n] " has no value \047" ENVIRON["by"] "\047 at its " \
				    (side == "in" ? "entry" : "return"))
			type = match(fetch, /:[^:]*$/) ? substr(fetch, RSTART + 1) : "-"
			name = "probefs_time/t" run "_" n
			print "p:" name "_in", at (side == "in" ? " by=" fetch : "")
			print "r:" name "_out", start[n] (side == "out" ? " by=" fetch : "")
			sub(/\+0$/, "", start[n])
			print "#time", n, name, start[n], (side == "" ? "-" : side), type
		}
	}' run=$$ side="$side" -)
}
