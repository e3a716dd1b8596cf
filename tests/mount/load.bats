#!/usr/bin/env bats
# Many readers at once. scripts/check also runs this file under TSan.

load ../lib/helpers
load ../lib/builds

@test "32 readers at random get the bytes that --cat gives" {
	need python3 fusermount3
	build_kernel "$BATS_TEST_TMPDIR/vmlinux" arm64 sample.c tree/many.c
	# A sanitizer's own memory grows for longer than this runs.
	run -0 "$ROOT/tests/long/stress" --seconds 4 --growth 400 "$BATS_TEST_TMPDIR/vmlinux"
	[[ ${lines[0]} =~ ^32\ readers\ read\ [1-9][0-9]{2,}\ files ]]
	same "${lines[2]}" "all of them are the same as with --cat"
	same "${#lines[@]}" 3
}

@test "readers get their own build's bytes while builds are closed, touched and replaced" {
	local number expected readers=() files=(func/vfs_read/kprobe query/kprobe/tiny_submit)
	cd "$BATS_TEST_TMPDIR"
	build_two_kernels
	mkdir lab modules
	cp "$BATS_FILE_TMPDIR/tiny.ko" modules
	for number in {1..6}; do with_id "$FIRST" "$number" "lab/kernel$number"; done
	expected=$("$PROBEFS" -o modules=modules --cat "$FIRST" "${files[@]}" | cut -d ' ' -f 2-)
	mount_tree lab modules=modules

	# A read may fail while its build changes. Each round has new names, which no cache has.
	read_in_turn() {
		local tree text round=0
		while [[ -e busy ]]; do
			for tree in "$MNT"/by-id/*; do
				text=$(cd "$tree" && cat "${files[0]},as=r$1_$round" "query/kprobe/m$1_$round=tiny_submit") || continue
				same "$(cut -d ' ' -f 2- <<<"$text")" "$expected" || return
				echo >>"done$1"
			done 2>>errors
			round=$((round + 1))
		done
	}
	touch busy
	for number in {1..3}; do
		read_in_turn "$number" 3>&- &
		readers+=($!)
	done
	touch lab/kernel{1,2} && eventually test -s done1
	touch modules/tiny.ko && with_id "$FIRST" 7 next && mv next lab/kernel3
	eventually test -e "$MNT/by-id/$(id_of lab/kernel3)/${files[1]}"
	rm busy
	for number in "${readers[@]}"; do wait "$number" || fail "$(<errors)"; done
	unmount_tree 'has changed since|is of a newer build'
}
