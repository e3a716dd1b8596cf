# Many checks in one boot. A guest's script defines functions called check_NAME and ends with
# `run_checks NAME...`; on the host, `passed` in guest.bash reads the results.
# shellcheck shell=sh

# same ACTUAL EXPECTED
same() {
	[ "$1" = "$2" ] && return
	printf 'expected: %s\n     got: %s\n' "$2" "$1"
	exit 1
}

# has TEXT PATTERN: some line of TEXT matches the extended regular expression.
has() {
	printf '%s\n' "$1" | grep -Eq -e "$2" && return
	printf 'no line matches %s in:\n%s\n' "$2" "$1"
	exit 1
}

# lacks TEXT PATTERN
lacks() {
	printf '%s\n' "$1" | grep -E -e "$2" | head -n 5 | grep . || return 0
	echo "no line should have matched $2"
	exit 1
}

# refuses PATTERN COMMAND...
refuses() {
	refusal=$1
	shift
	if output=$("$@" 2>&1); then
		printf 'should have failed: %s\n%s\n' "$*" "$output"
		exit 1
	fi
	has "$output" "$refusal"
}

# eventually COMMAND...
eventually() {
	for _ in $(seq 600); do
		"$@" && return
		sleep 0.1
	done
	echo "never succeeded: $*"
	exit 1
}

run_checks() {
	for check; do
		(
			set -e
			"check_$check"
			echo passed
		) >/tmp/check.log 2>&1
		sed "s/^/$check: /" /tmp/check.log
	done
}
