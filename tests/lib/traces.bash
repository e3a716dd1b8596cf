# Lines of traces and backtraces, made from an image as its kernel would print them.
# shellcheck shell=bash

# printed IMAGE SYMBOL OFFSET: SYMBOL+OFFSET/SIZE, where the size reaches to the next symbol.
printed() {
	local start next
	read -r start next < <(nm -n "$1" | awk -v name="$2" '
		$3 ~ /^[$.]/ { next }
		start && $1 != start { print start, $1; exit }
		$3 == name { start = $1 "" }')
	printf '%s+0x%x/0x%x' "$2" "$3" $((0x$next - 0x$start))
}

# address IMAGE SYMBOL OFFSET: in hex.
address() {
	printf '%x' $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1; exit }') + $3))
}

# source_line FILE TEXT: the number of the first line that has the text.
source_line() { grep -n -m 1 -F -- "$2" "$1" | cut -d: -f1; }
