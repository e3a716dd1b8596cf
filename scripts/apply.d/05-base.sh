newline='
'
say() { printf 'apply: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
misuse() { say "$* (see --help)"; exit 2; }

# Prints its argument as one word of shell text.
quote() { printf '%s\n' "$1" | sed "s/'/'\\\\''/g; 1s/^/'/; \$s/\$/'/"; }

# scan PROGRAM FILE...: awk, with two functions for definitions.
# parse() sets kind, event, is_return, slots, place and args, or returns 0 for any other line.
# canonical() then spells it so that our text and the kernel's listing of it compare equal. It
# leaves out a return probe's number of slots, which the kernel lists even if none was asked for.
scan() {
	program=$1
	shift
	LC_ALL=C awk -v action="$action" '
	function parse(line,    word, count, i) {
		count = split(line, word, " ")
		if (count < 2 || word[1] !~ /^(p|r[0-9]*):/)
			return 0
		place = word[2]
		kind = index(place, "/") ? "uprobe" : "kprobe"
		is_return = sub(/%return/, "", place) || word[1] ~ /^r/
		slots = substr(word[1], 2, index(word[1], ":") - 2) + 0
		event = substr(word[1], index(word[1], ":") + 1)
		if (!index(event, "/") && !sub(/\./, "/", event))
			event = kind "s/" event
		args = ""
		for (i = 3; i <= count; i++)
			args = args " " word[i]
		return event ~ /^[A-Za-z_][-A-Za-z0-9_]*\/[A-Za-z_][A-Za-z0-9_]*$/
	}
	function canonical(    text, offset, word, count, i) {
		text = place
		if (kind == "uprobe") {
			gsub(/0x0*/, "0x", text)
		} else if (match(text, /\+0x[0-9a-f]+$/)) {
			for (i = RSTART + 3; i <= length(text); i++)
				offset = offset * 16 + index("123456789abcdef", substr(text, i, 1))
			text = substr(text, 1, RSTART) offset
		}
		sub(/\+0$/, "", text)
		count = split(args, word, " ")
		for (i = 1; i <= count; i++)
			text = text " " (index(word[i], "=") ? "" : "arg" i "=") word[i]
		return (is_return ? "r:" : "p:") event " " text
	}
	function say(message) { print "apply: " message >"/dev/stderr" }
	function die(message) { say(message); died = 1; exit 1 }
	END { if (died) exit 1 }
	'"$program" "$@"
}
