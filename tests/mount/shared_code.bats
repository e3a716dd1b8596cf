#!/usr/bin/env bats
# A probe must not fire for a line that did not run, though the compiler lets lines share code.

load ../lib/helpers

setup_file() {
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" x86_64 sites/shared.c -- -falign-jumps=1 \
		--param=max-rtl-if-conversion-{un,}predictable-cost=100
	mount_tree "$BATS_FILE_TMPDIR/vmlinux"
}

teardown() { unmount_tree; }
teardown_file() { unmount_tree; }

# instructions POINT: the mnemonic at each place that its kprobe gives.
instructions() {
	local address
	jq -r '.sites[] | select(.given) | .address' "$MNT/$1/json" | while read -r address; do
		objdump -d --no-show-raw-insn "--start-address=$address" "$BATS_FILE_TMPDIR/vmlinux" |
			awk '/^[0-9a-f]+:/ && !seen++ { print $2 }'
	done | xargs
}

# lines_of FUNCTION [FORMAT]: the line of each event of its lines/, in the order of the file.
lines_of() {
	grep -oE "$1_L[0-9]+" "$MNT/func/$1/lines/${2:-kprobe},%none" | sed 's/.*_L//' | uniq | xargs
}

# is_left_out FUNCTION COMMENT REASON: lines/ lacks the marked line, and says why.
is_left_out() {
	local point
	point=$(marked "$1" "$2")
	[[ " $(lines_of "$1") " != *" ${point##*/} "* ]] || fail "lines/ has $point" || return
	contains "$(grep -F 'left out: ' "$MNT/func/$1/lines/why")" "$3"
}

@test "merged returns are left out of lines/, and given alone with a warning" {
	local point
	point=$(marked merges merged)
	is_left_out merges merged 'merged with equal statements: its code is reached from lines 2, 4'
	same "$(instructions "$point")" mov
	contains "$(<"$MNT/$point/why")" ': may mislead: line 3 seems to be merged'
	jq -e '.sites[0].warnings[0] | startswith("may mislead: ")' "$MNT/$point/json"
	same "$(awk '$2 == "*!" { print $1 }' "$MNT/func/merges/source")" "${point##*/}"
	run -1 grep -F '*!' "$MNT/func/joins/source"
}

@test "a merged return is probed on the jump that is its own" {
	local point
	point=$(marked jumps_to_merged 'own jump')
	same "$(instructions "$point")" jmp
	run -1 grep -F 'may mislead' "$MNT/$point/why"
	contains " $(lines_of jumps_to_merged) " " ${point##*/} "
}

@test "all statements of a merged tail are left out" {
	is_left_out merges_tails 'other tail' 'line 10 seems to be merged'
}

@test "a statement before a label is probed before it, and gives no value to those behind it" {
	same "$(instructions "$(marked joins 'before the label')")" mov
	same "$(instructions "$(marked joins 'behind the label')")" call
	run -1 grep -F chosen= "$MNT/$(marked joins 'behind the label')/kprobe"
}

@test "a result that is picked without a branch has no site there" {
	same "$(instructions "$(marked selects selected)")" mov
	# GCC 12 gives the picking to that return, and GCC 14 to the other.
	contains "$(<"$MNT/func/selects/lines/why")" 'may also run when the line does not'
}

@test "a test that was joined to the one before is left out" {
	is_left_out joins_tests 'second test' 'begins line 4 before the test that decides'
}

@test "what a BUG leaves behind its trap is no site" {
	is_left_out checks bug 'a leftover of its macro'
	[[ ! -e $MNT/$(marked checks bug)/kprobe ]]
}

@test "a fallthrough does not fire for the next case" {
	is_left_out falls 'falls through' 'other paths join'
}

@test "a closing brace does not fire before a tail call" {
	is_left_out ends_in_call brace "moved this line's code"
}

@test "lines at one address are defined last first, since the kernel fires them so" {
	same "$(lines_of joins)" '4 2 1 0 6 5 8 10 9'
	same "$(lines_of joins bootconfig)" '10 9 8 6 5 4 2 1 0'
	same "$(grep -oE 'probe/joins_L[0-9]+' "$MNT/func/joins/lines/cmdline,%none" | sed 's/.*_L//' | xargs)" \
		'4 2 1 0 6 5 8 10 9'
	same "$(jq '.sites[].relative_line' "$MNT/func/joins/lines/json" | xargs)" '0 1 2 4 5 6 8 9 10'
}

@test "functions that were folded into one say so, and a mere second name does not" {
	local point
	for point in twin_one twin_one/return twin_one/line/2 twin_two; do
		contains "$(<"$MNT/func/$point/why")" 'may mislead: this code of twin_one is also that of twin_two'
	done
	run -1 grep -F 'may mislead' "$MNT/func/named_twice/why"
}
