#!/usr/bin/env bats

load ../lib/helpers

@test "the demo shows probes of its arm64 sample, and leaves nothing behind" {
	need aarch64-linux-gnu-gcc
	mkdir "$BATS_TEST_TMPDIR/tmp"
	TMPDIR=$BATS_TEST_TMPDIR/tmp run -0 "$ROOT/scripts/demo"
	[[ $output == *'p:probe/vfs_read vfs_read+0 file=%x0:x64 buf=%x1:x64 count=%x2:u64'* ]]
	[[ $output == *'p:probe/mine '*':string'* ]]
	[[ $output == *"did you mean 'count'"* ]]
	same "$(ls -A "$BATS_TEST_TMPDIR/tmp")" ''
}

@test "the demo stops at a file that is no kernel" {
	run -1 "$ROOT/scripts/demo" "$BATS_TEST_FILENAME"
	[[ ${lines[-1]} == probefs:*ELF* ]]
}
