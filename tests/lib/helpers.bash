# What every bats file loads. See docs/testing.md.
# shellcheck shell=bash

bats_require_minimum_version 1.5.0

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
export ROOT
export PROBEFS=${PROBEFS:-$ROOT/build/probefs}
export FIXTURES=$ROOT/tests/fixtures
export LIB=$ROOT/tests/lib

# fail MESSAGE...
fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# cannot_run REASON: skip the test, which CI does not allow.
cannot_run() {
	[[ ${CI:-} != true ]] || fail "cannot run: $1" || return
	skip "$1"
}

# need COMMAND...
need() {
	local command
	for command; do
		command -v "$command" >/dev/null || cannot_run "$command is not installed" || return
	done
}

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# build_kernel OUT ARCH SOURCE... [-- FLAG...]: see tests/lib/build-kernel.
build_kernel() {
	local names tools
	names=$("$LIB/build-kernel" --tools "$2") || return
	read -ra tools <<<"$names"
	need "${tools[@]}" || return
	"$LIB/build-kernel" "$@"
}

# mount_tree IMAGE [OPTION...]: sets MNT, MNT_PID and MNT_LOG, which holds the daemon's stderr.
# An OPTION is `name=value`, `-o name=value` or a flag. Works in a test and in setup_file.
mount_tree() {
	local image=$1 arguments=() previous='' argument
	shift
	need fusermount3 || return
	[[ -w /dev/fuse ]] || cannot_run "/dev/fuse cannot be opened" || return
	for argument; do
		[[ $argument == -* || $previous == -o ]] || arguments+=(-o)
		arguments+=("$argument")
		previous=$argument
	done

	MNT=$(mktemp -d "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/mnt.XXXXXX")
	MNT_LOG=$MNT.log
	"$PROBEFS" -f "${arguments[@]}" "$image" "$MNT" >"$MNT_LOG" 2>&1 3>&- &
	MNT_PID=$!
	export MNT MNT_LOG MNT_PID
	until mountpoint -q "$MNT"; do
		if ! kill -0 "$MNT_PID" 2>/dev/null; then
			MNT_PID=
			fail "probefs did not mount $image:" "$(<"$MNT_LOG")"
			return
		fi
		sleep 0.02
	done
}

# unmount_tree [PATTERN]: fails if the daemon does, or if it printed a line that the extended
# regular expression PATTERN does not match. Does nothing if this shell has nothing mounted.
unmount_tree() {
	local pid=${MNT_PID:-} code=0 unexpected
	[[ $pid ]] || return 0
	# A test's teardown leaves alone what setup_file mounted.
	[[ $MNT == "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}"/* ]] || return 0
	MNT_PID=
	[[ $PWD != "$MNT"* ]] || cd /
	if ! fusermount3 -u "$MNT"; then
		fusermount3 -uz "$MNT" || true
		kill "$pid" 2>/dev/null || true
	fi
	wait "$pid" || code=$?
	unexpected=$(grep -Ev -e "${1:-^$}" "$MNT_LOG" || true)
	[[ ! $unexpected ]] || fail "probefs printed:" "$unexpected" || return
	((code == 0)) || fail "probefs ended with status $code"
}

# eventually COMMAND...: the limit only ends a test that has failed.
eventually() {
	local limit=$((SECONDS + 20))
	until "$@"; do
		((SECONDS < limit)) || fail "this never came true: $*" || return
		sleep 0.05
	done
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2" "              in: $1"
}

# listed FOLDER: the names in a folder of the mounted tree, sorted, on one line.
listed() {
	local LC_ALL=C
	(cd "$MNT/$1" && echo *)
}

# probes PATH...: the definitions in these files of the mounted tree, without their events' names.
probes() {
	(cd "$MNT" && cat "$@") | sed -E 's/^[pr]:[^ ]+ //; s/ +$//'
}

# fields PATH...: the same without their places too.
fields() {
	probes "$@" | sed -E 's/^[^ ]+ ?//'
}

# marked FUNCTION TEXT: the point of the function's first line that has the comment /* TEXT */.
marked() {
	echo "func/$1/line/$(grep -m 1 -F "/* $2 */" "$MNT/func/$1/source" | awk '{ print $1 }')"
}

# refused CAUSE ARGUMENT...: probefs fails, and prints one line, which holds CAUSE.
refused() {
	run ! "$PROBEFS" "${@:2}"
	# shellcheck disable=SC2154
	same "${#lines[@]}" 1 && contains "$output" "$1"
}
