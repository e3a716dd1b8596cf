#!/usr/bin/env bats
# Many readers at once. scripts/check also runs this file under TSan.

load ../lib/helpers

@test "32 readers at random get the bytes that --cat gives" {
	need python3 fusermount3
	build_kernel "$BATS_TEST_TMPDIR/vmlinux" arm64 sample.c tree/many.c
	# A sanitizer's own memory grows for longer than this runs.
	run -0 "$ROOT/tests/long/stress" --seconds 4 --growth 400 "$BATS_TEST_TMPDIR/vmlinux"
	[[ ${lines[0]} =~ ^32\ readers\ read\ [1-9][0-9]{2,}\ files ]]
	same "${lines[2]}" "all of them are the same as with --cat"
	same "${#lines[@]}" 3
}
