# Comparing the output that a page of the docs shows with real output. Load after helpers.
# shellcheck shell=bash

# Offsets, addresses, ids and the choice of registers change with each of Debian's updates.
blurred() {
	sed -E 's/\b[0-9a-f]{40}\b|0x[0-9a-f]+|[0-9]+/N/g; s/[[:space:]]+/ /g; s/^ | $//g'
}

# has_shown_line OUTPUT LINE: a line of OUTPUT is like LINE, in which `...` stands for any text.
has_shown_line() {
	local pattern
	pattern=$(blurred <<<"$2" | sed -E 's/[][\\.*^$]/\\&/g; s/ ?(\\\.){3} ?/.*/g')
	blurred <<<"$1" | grep -x -e "$pattern" >/dev/null || fail "expected a line like: $2" "in: $1"
}
