# ---- How long calls take ------------------------------------------------------------------------
#
# The kernel's histograms do the counting where they can. Otherwise awk pairs each return with its
# entry as they come. Both give rows of these kinds, with microseconds as the unit:
#
#   calls NUMBER POWER COUNT SUM VALUE    calls that took more than 2^(POWER-1) and up to 2^POWER
#   entered COUNT                         calls that began
#   dropped COUNT                         hits for which a table had no room

# Takes a line "#time ...".
read_pair() {
	# shellcheck disable=SC2086 # its words
	set -- $1
	number=$2 pair=$3 side=$5 type=$6 synthetic=probefs_$$_$2
}

# count_tasks_by KEY FILTER: sets the triggers that carry a call's start to its return.
count_tasks_by() {
	suffix=${number}_$1 saved='' fetched='' passed=''
	case $side in
	in) saved=",v$suffix=by" fetched=",w$suffix=\$v$suffix" passed=",\$w$suffix" ;;
	out) passed=,by ;;
	esac
	put "$instance/events/${pair}_in/trigger" \
		"hist:keys=$1:t$suffix=common_timestamp.usecs$saved:size=8192 if $2" || return
	text="hist:keys=$1:d$suffix=common_timestamp.usecs-\$t$suffix$fetched:size=8192"
	put "$instance/events/${pair}_out/trigger" \
		"$text:onmatch(${pair%/*}.${pair#*/}_in).$synthetic(\$d$suffix$passed) if $2"
}

start_histogram() {
	read_pair "$1"
	case $side:$type in
	-:*) field='' key='' ;;
	*:u8 | *:u16 | *:u32 | *:u64) field="; $type by" key=,by ;;
	*:s8 | *:s16 | *:s32 | *:s64) field="; $type by" key=,by.hex ;;
	*:x8 | *:x16 | *:x32 | *:x64) field="; u${type#x} by" key=,by.hex ;;
	*) return 1 ;;
	esac
	[ -e "$tracefs/synthetic_events" ] || return
	# Every CPU's idle task has the pid 0.
	put "$tracefs/synthetic_events" "$synthetic u64 us$field" &&
		put "$instance/events/synthetic/$synthetic/trigger" "hist:keys=us.log2$key:vals=us:size=8192" &&
		count_tasks_by common_pid "common_pid != 0 && $outsiders" &&
		count_tasks_by common_cpu 'common_pid == 0'
}

note_synthetic() {
	read_pair "$1"
	note "synthetic $synthetic"
}

stop_histogram() {
	read_pair "$1"
	for event in "${pair}_out" "${pair}_in" "synthetic/$synthetic"; do
		clear_triggers "$instance/events/$event"
	done
}

print_histogram_rows() {
	read_pair "$1"
	scan '
	function number_after(name,    at, rest) {
		rest = (at = index($0, name)) ? substr($0, at + length(name)) : ""
		return match(rest, /[0-9a-f]+/) ? substr(rest, RSTART, RLENGTH) : ""
	}
	function signed(digits,    width, rest, i) {
		width = substr(type, 2) / 4
		if (length(digits) > width)
			digits = substr(digits, length(digits) - width + 1)
		if (length(digits) < width || digits ~ /^[0-7]/)
			return length(digits) > 13 ? "0x" digits : sprintf("%.0f", from_hex(digits))
		for (i = 1; i <= width; i++)
			rest = rest substr("fedcba9876543210", index("0123456789abcdef", substr(digits, i, 1)), 1)
		return from_hex(rest) > 2e15 ? "0x" digits : sprintf("-%.0f", from_hex(rest) + 1)
	}
	part == "calls" && $1 == "{" {
		value = number_after("by:")
		value = type ~ /^s/ ? signed(value) : type ~ /^x/ ? "0x" value : value
		print "calls", number, ($NF ? number_after("2^") : 0), number_after("hitcount:"), $NF, value
	}
	part == "in" && $1 == "Hits:" { print "entered", $2 }
	$1 == "Dropped:" { print "dropped", $2 }
	' number="$number" type="$type" part=calls "$instance/events/synthetic/$synthetic/hist" \
		part=in "$instance/events/${pair}_in/hist" part=out "$instance/events/${pair}_out/hist"
}

# Reads a trace. Each task has a stack of open calls for each function, so recursion does no harm.
PAIRING='
/\[LOST .*EVENTS\]/ { split("", depth); next }
match($0, /-[0-9]+ +\[[0-9]+\] [^:]*: t[0-9_]+(in|out): /) {
	rest = substr($0, RSTART + RLENGTH)
	last = split(substr($0, RSTART + 1, RLENGTH - 3), word, " ")
	split(word[last], name, "_")
	split(word[last - 1], time, /[.:]/)
	now = time[1] * 1000000 + time[2]
	task = name[2] " " (word[1] + 0 ? word[1] : word[2])
	value = (at = index(rest, " by=")) ? substr(rest, at + 4) : ""
	if (name[3] == "in") {
		entered++
		began[task, ++depth[task]] = now
		values[task, depth[task]] = value
	} else if (depth[task] > 0) {
		call = task SUBSEP depth[task]--
		took = now - began[call]
		power = 0
		for (limit = 1; limit < took; limit *= 2)
			power++
		row = name[2] " " power SUBSEP values[call] value
		count[row]++
		sum[row] += took
		delete began[call]
		delete values[call]
	}
}
END {
	for (row in count) {
		at = index(row, SUBSEP)
		printf "calls %s %.0f %.0f %s\n", substr(row, 1, at - 1), count[row], sum[row], substr(row, at + 1)
	}
	printf "entered %.0f\n", entered
}'

# Prints a table for each function and value in the rows on stdin, the most frequent first.
print_distributions() {
	by=$by scan '
	function put(text) { printf "%.0f %d %d %s\n", calls[group], order[group], ++line, text }
	part == "plan" && $1 == "#time" { places[$2] = $4 }
	part == "rows" && $1 == "entered" { entered += $2 }
	part == "rows" && $1 == "dropped" { dropped += $2 }
	part == "rows" && $1 == "calls" {
		value = $0
		sub(/^[^ ]+ +[^ ]+ +[^ ]+ +[^ ]+ +[^ ]+ */, "", value)
		gsub(/[\001-\037\177]/, "?", value)
		group = places[$2] (value == "" ? "" : " " ENVIRON["by"] "=" value)
		if (!(group in order)) {
			order[group] = ++groups
			low[group] = high[group] = $3 + 0
		}
		low[group] = $3 < low[group] ? $3 + 0 : low[group]
		high[group] = $3 > high[group] ? $3 + 0 : high[group]
		count[group, $3 + 0] += $4
		calls[group] += $4
		sum[group] += $5
		timed += $4
	}
	END {
		for (group in order) {
			put(sprintf("%s: %.0f call(s), mean %.1f us", group, calls[group], sum[group] / calls[group]))
			put(sprintf("%23s %9s", "us", "calls"))
			for (power = most = 0; power <= high[group]; power++) {
				most = power ? most * 2 : 1
				if (power < low[group])
					continue
				share = count[group, power] / calls[group]
				bar = substr(" ########################################", 1, share ? 2 + int(39 * share) : 0)
				put(sprintf("%10.0f - %10.0f %9.0f%s", power ? most / 2 + 1 : 0, most, count[group, power], bar))
			}
		}
		if (!timed)
			say("no call was timed")
		if (entered > timed)
			say(sprintf("%.0f call(s) began and were not timed: they had not returned, their return" \
			    " was missed, or the function was entered again meanwhile", entered - timed))
		if (dropped)
			say(sprintf("warning: %.0f hit(s) were dropped: there were too many tasks or values", dropped))
	}' part=plan "$work/plan" part=rows - | sort -k 1,1nr -k 2,2n -k 3,3n | cut -d ' ' -f 4-
}

do_time() {
	add_events
	# They are older than the instance that uses them, and so are removed after it.
	each_planned '#time' note_synthetic
	make_instance
	put "$instance/trace_clock" global
	mkfifo "$work/trace" || exit 1
	LC_ALL=C awk "$PAIRING" <"$work/trace" >"$work/rows" &
	pairer=$!
	start_reader >"$work/trace"
	choose_tasks
	histogram=yes
	if ! each_planned '#time' start_histogram; then
		histogram=''
		each_planned '#time' stop_histogram
		start_events
	fi
	watch_events 'timing calls'
	[ -z "$reader" ] || kill "$reader" 2>/dev/null
	wait "$pairer"
	pairer=''
	if [ -n "$histogram" ]; then
		rows=$(each_planned '#time' print_histogram_rows) || exit 1
	else
		rows=$(cat "$work/rows")
		case $rows in *'entered '*) ;; *) die "the counts are lost: is ${work%/*} full?" ;; esac
	fi
	printf '%s\n' "$rows" | print_distributions
	report_misses
	report_overruns 'give a larger --buffer'
	report_other_tasks "$(printf '%s\n' "$rows" | awk '
		$1 == "entered" { hits += $2 } $1 == "calls" { hits += $4 } END { printf "%.0f", hits }')"
}
