newline='
'
say() { printf 'apply: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
misuse() { say "$* (see --help)"; exit 2; }
pause() { sleep 0.1 2>/dev/null || sleep 1; }

# Sets $quoted to its argument as one word of shell text.
quote() {
	quoted="'"
	while [ "${1#*\'}" != "$1" ]; do
		quoted="$quoted${1%%\'*}'\\''"
		set -- "${1#*\'}"
	done
	quoted="$quoted$1'"
}

# store FILE TEXT: appends lines, or dies. What awk prints goes through here on its way to a file,
# since busybox's awk takes no notice of a full disk.
store() {
	printf '%s' "${2:+$2$newline}" 2>/dev/null >>"$1" && return
	case $1 in
	"$work"/*) die "cannot write to ${work%/*}: if it is full, set TMPDIR to another directory" ;;
	*) die "cannot write $1: is ${1%/*} full?" ;;
	esac
}

# each_line TEXT COMMAND...: runs COMMAND with each line as one more argument, until it fails.
# A loop of "read" would cost two system calls for each byte.
each_line() {
	IFS=$newline each=$1
	shift
	for each in $each; do
		unset IFS
		"$@" "$each" || return
	done
	unset IFS
}

# Sets $matches to the paths in the folder $1 that match the glob $2, one on each line.
find_matches() {
	matches=''
	set +f
	for match in "$1"/$2; do [ ! -e "$match" ] || matches=$matches$match$newline; done
	set -f
}

# scan PROGRAM FILE...: awk, with functions for definitions.
# parse() sets kind, event, is_return, slots and place, or returns 0 for any other line. After it,
# arguments() gives the rest, and canonical() spells the line so that our text and the kernel's
# listing of it compare equal. That leaves out a return probe's number of slots, which the kernel
# lists even if none was asked for. It is slow on a board, so call it only for events that matter.
scan() {
	program=$1
	shift
	LC_ALL=C awk -v action="$action" '
	function parse(line,    colon) {
		word_count = split(line, words, " ")
		if (word_count < 2 || words[1] !~ /^(p|r[0-9]*):/)
			return 0
		place = words[2]
		kind = index(place, "/") ? "uprobe" : "kprobe"
		is_return = index(place, "%") && sub(/%return/, "", place) || index(words[1], "r") == 1
		colon = index(words[1], ":")
		slots = substr(words[1], 2, colon - 2) + 0
		event = substr(words[1], colon + 1)
		if (!index(event, "/") && !sub(/\./, "/", event))
			event = kind "s/" event
		return 1
	}
	function arguments(    text, i) {
		for (i = 3; i <= word_count; i++)
			text = text " " words[i]
		return text
	}
	function from_hex(digits,    value, i) {
		for (i = 1; i <= length(digits); i++)
			value = value * 16 + index("123456789abcdef", substr(digits, i, 1))
		return value + 0
	}
	function canonical(    text, i) {
		text = place
		if (kind == "uprobe")
			gsub(/0x0*/, "0x", text)
		else if (match(text, /\+0x[0-9a-f]+$/))
			text = substr(text, 1, RSTART) from_hex(substr(text, RSTART + 3))
		sub(/\+0$/, "", text)
		for (i = 3; i <= word_count; i++)
			text = text " " (index(words[i], "=") ? "" : "arg" (i - 2) "=") words[i]
		return (is_return ? "r:" : "p:") event " " text
	}
	function say(message) { print "apply: " message >"/dev/stderr" }
	function die(message) { say(message); died = 1; exit 1 }
	END { if (died) exit 1 }
	'"$program" "$@"
}
