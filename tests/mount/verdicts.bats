#!/usr/bin/env bats
# Sites that a kernel would refuse, and kernels that take less. tests/boot/sweep.bats asks real ones.

load ../lib/helpers

setup_file() {
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" x86_64 verdicts/rules.c -- -fno-ipa-icf
	mount_tree "$BATS_FILE_TMPDIR/vmlinux"
}

teardown() { unmount_tree "${EXPECTED_LOG:-}"; }
teardown_file() { unmount_tree; }

# withheld POINT RULE WORDS
withheld() {
	[[ ! -e $MNT/$1/kprobe && ! -e $MNT/$1/bootconfig ]] || fail "$1 is given out" || return
	same "$(jq -r '.sites[0].verdict.rule' "$MNT/$1/json")" "$2" &&
		contains "$(<"$MNT/$1/why")" "$3" && contains "$(<"$MNT/$1/why")" '; withheld: '
}

# mount_real RELEASE [FLAG...]: an image that has what every true kernel has, so that it sets limits.
mount_real() {
	printf '%s\n' 'long init_task;' >"$BATS_TEST_TMPDIR/real.c"
	build_kernel "$BATS_TEST_TMPDIR/real" x86_64 sites/entries.c "$BATS_TEST_TMPDIR/real.c" -- \
		"-DKERNEL_RELEASE=\"$1\"" "${@:2}"
	mount_tree "$BATS_TEST_TMPDIR/real"
}

@test "forbidden text is withheld, with the rule, a cure and the line" {
	withheld func/in_kprobes_text blacklist 'marked __kprobes'
	withheld func/in_noinstr_text/return blacklist 'marked noinstr'
	withheld func/blacklisted blacklist 'probe one of its callers'
	withheld func/at_exit exit '__exit code'
	same "$(cut -d ' ' -f 1 "$MNT/all/kprobe" | grep -c 'ordinary\|_text\|blacklisted\|at_exit')" 1
}

@test "unchecked gives out what is withheld" {
	local line
	line=$(sed -n 's/.*; withheld: //p' "$MNT/func/blacklisted/why")
	mount_tree "$BATS_FILE_TMPDIR/vmlinux" unchecked
	same "$(<"$MNT/func/blacklisted/kprobe")" "$line"
	contains "$(<"$MNT/func/blacklisted/why")" 'given out unchecked'
}

@test "a site moves to a later instruction of its statement, and no further" {
	local point
	point=$(marked begins_badly refused)
	same "$(probes "$point/kprobe")" 'begins_badly+2 value=%di:s64'
	same "$(jq -r '.sites[0].moved_from' "$MNT/$point/json")" begins_badly+0
	contains "$(<"$MNT/$point/vars")" 'moved from begins_badly+0'
	withheld "$(marked only_a_breakpoint refused)" instruction 'probe a nearby line'
}

@test "a 4.4 kernel gets no hex types, constants or shared events" {
	mount_real 4.4.0 -Wl,--defsym=kprobe_dispatcher=complain
	same "$(fields func/out_of_line/kprobe)" 'first=%di:s32 second=%si:u16 third=%dx:u64'
	same "$(fields func/cloned/kprobe)" 'varying=%di:s64'
	contains "$(<"$MNT/func/cloned/why")" 'it is the constant 7'
	same "$(cut -d ' ' -f 1 "$MNT/func/only_inlined/kprobe" | xargs)" \
		'p:probe/only_inlined p:probe/only_inlined__2'
	same "$(cut -d ' ' -f 2 "$MNT/func/out_of_line/return/kprobe")" out_of_line+0
	[[ ! -e $MNT/func/out_of_line/kprobe,third:ustring && ! -e $MNT/func/out_of_line/cmdline ]]
}

@test "a parameter at a return points to the lines that have it beside the result" {
	echo 'long init_task; void kprobe_dispatcher(void) {}' >"$BATS_TEST_TMPDIR/real.c"
	build_kernel "$BATS_TEST_TMPDIR/real" x86_64 sample.c "$BATS_TEST_TMPDIR/real.c"
	mount_tree "$BATS_TEST_TMPDIR/real"
	local line
	[[ ! -e $MNT/func/vfs_read/return/kprobe,pos ]]
	line=$(sed -n "s|.* \(line/[0-9]*\) is the last line that has both it and 'ret'.*|\1|p" \
		"$MNT/func/vfs_read/return/why,pos")
	[[ $line && $(fields "func/vfs_read/$line/kprobe,pos,ret") == pos=*' ret='* ]]
}

@test "a kernel without kprobe events says so at mount" {
	EXPECTED_LOG='no kprobe events'
	mount_real 6.1.0
	contains "$(<"$MNT_LOG")" CONFIG_KPROBE_EVENTS
	withheld func/out_of_line no-kprobe-events CONFIG_KPROBE_EVENTS
}

@test "json has the members that its schema lists, and no others" {
	local keys
	keys=$(jq -r '[paths | map(strings) | last] | unique[]' "$MNT/func/ordinary/json")
	# shellcheck disable=SC2016
	same "$keys" "$(sed -n 's/^| `\([^|]*\)` |.*/\1/p' "$ROOT/docs/json.md" | tr -d '`,' | xargs -n 1 | LC_ALL=C sort -u)"
	same "$(jq -r '.version, .sites[0].definition' "$MNT/func/ordinary/json")" \
		"1"$'\n'"$(<"$MNT/func/ordinary/kprobe")"
}

@test "the kernel's own tables withhold their sites" {
	build_kernel "$BATS_TEST_TMPDIR/tables" x86_64 verdicts/tables.c
	mount_tree "$BATS_TEST_TMPDIR/tables"
	withheld func/untraced notrace CONFIG_KPROBE_EVENTS_ON_NOTRACE
	withheld func/patched/return return-blacklist 'forbids a return probe'
	withheld "$(marked patched key)" jump-label 'static key'
	withheld "$(marked patched static)" static-call 'static call'
	withheld "$(marked patched warns)" bug 'BUG or a WARN'
}
