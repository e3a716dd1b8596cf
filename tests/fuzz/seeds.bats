#!/usr/bin/env bats
# A short, seeded run of each fuzzer, which keeps them working. tests/long/fuzz does the long ones.

load ../lib/helpers

setup_file() { "$BATS_TEST_DIRNAME/make-seeds" "$BATS_FILE_TMPDIR"; }

# survives FUZZER RUNS
survives() {
	cd "$BATS_TEST_TMPDIR" || return
	DEBUGINFOD_URLS='' FUZZ_IMAGE=$BATS_FILE_TMPDIR/sample run -0 "${PROBEFS%/*}/tests/fuzz/$1" \
		-seed=1 -runs="$2" -close_fd_mask=2 "$BATS_FILE_TMPDIR/$1"
	contains "${lines[-1]}" "Done $2 runs"
}

@test "argument lists and perf's syntax" { survives syntax 20000; }
@test "paths and node ids" { survives path 5000; }
@test "traces and backtraces" { survives trace 3000; }
@test "location expressions" { survives location 5000; }
@test "instructions" { survives instructions 5000; }
@test "BTF" { survives btf 300; }
@test "boot images and snapshots" { survives boot 1000; }
@test "whole images" { survives image 100; }
