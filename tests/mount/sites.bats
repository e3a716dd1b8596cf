#!/usr/bin/env bats
# shellcheck disable=SC2016 # $retval and its kin belong to the kernel
# Which places a function, its return and its lines have.

load ../lib/helpers

setup_file() {
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" x86_64 sites/{entries,namesake,lines}.c
	mount_tree "$BATS_FILE_TMPDIR/vmlinux"
}

teardown() { unmount_tree; }
teardown_file() { unmount_tree; }

hosts() { probes "$@" | sed 's/+.*//' | sort | xargs; }

@test "an out-of-line function has its parameters, by sign and size" {
	same "$(<"$MNT/func/out_of_line/kprobe")" \
		'p:probe/out_of_line out_of_line+0 first=%di:s32 second=%si:u16 third=%dx:x64'
	same "$(<"$MNT/func/out_of_line/return/kprobe")" \
		'r:probe/out_of_line__return out_of_line+0 ret=$retval:s64'
	same "$(fields func/complain/return/kprobe)" ''
}

@test "an inlined function has a site in each host, and no return" {
	same "$(hosts func/only_inlined/kprobe)" 'first_host second_host'
	same "$(listed func/only_inlined/return)" 'json vars why'
	contains "$(<"$MNT/func/only_inlined/return/why")" \
		'misses 2 inlined copies of only_inlined, in: first_host, second_host'
}

@test "a function may be both, and no_inlines keeps the one" {
	same "$(hosts func/both/kprobe)" 'both first_host'
	mount_tree "$BATS_FILE_TMPDIR/vmlinux" no_inlines
	same "$(hosts func/both/kprobe)" both
	[[ ! -e $MNT/func/only_inlined/kprobe ]]
	contains "$(<"$MNT/func/only_inlined/why")" no_inlines
}

@test "a clone is listed by its source name, and its symbol is a link" {
	same "$(probes func/cloned/kprobe)" 'cloned.constprop.0+0 constant=\7:s64 varying=%di:s64'
	same "$(readlink "$MNT/func/cloned.constprop.0")" cloned
	same "$(cd "$MNT/func" && echo cloned*)" cloned
}

@test "statics of one name are placed from _stext, and told apart by file" {
	same "$(hosts func/namesake/kprobe)" '_stext _stext'
	same "$(fields func/namesake/@namesake.c/kprobe)" 'from_namesake=%di:s64'
	same "$(fields func/namesake/@entries.c/kprobe)" 'from_entries=%di:s64'
	same "$(readlink "$MNT/func/namesake/@sites%2Fentries.c")" @entries.c
	[[ $(<"$MNT/func/namesake/@entries.c/kprobe") == p:probe/namesake__????????\ * ]]
	[[ ! -e $MNT/func/out_of_line/@entries.c ]]
}

@test "a cold or split-off part is no entry" {
	nm "$BATS_FILE_TMPDIR/vmlinux" | grep -c 'with_cold_part\.cold\|with_split_part\.part' | grep -x 2
	same "$(hosts func/with_cold_part/kprobe)" with_cold_part
	same "$(hosts func/with_split_part/kprobe)" 'first_host second_host with_split_part'
}

@test "assembly has an entry without DWARF" {
	same "$(probes func/in_assembly/kprobe)" in_assembly+0
}

@test "an __init function is for boot alone" {
	same "$(listed func/during_boot)" \
		'bootconfig callers calls cmdline json line lines path return source vars why'
	contains "$(<"$MNT/func/during_boot/why")" 'freed after boot'
	same "$(<"$MNT/func/during_boot/cmdline")" \
		'kprobe_event=p:probe/during_boot,during_boot+0,stage=%di:s32 trace_event=probe:*'
	same "$(xargs <"$MNT/func/during_boot/return/bootconfig")" \
		'ftrace.event.kprobes.during_boot__return { probes = during_boot+0%return ret=$retval:s32 enable }'
}

@test "assignments that share an address each give the value from before them" {
	same "$(probes "$(marked assignments first)/kprobe,result")" 'assignments+0 result=\10:s32'
	same "$(probes "$(marked assignments second)/kprobe,result")" 'assignments+0 result=\20:s32'
	same "$(probes "$(marked assignments third)/kprobe,result")" 'assignments+0 result=\30:s32'
	same "$(probes "$(marked assignments fourth)/kprobe,result")" 'assignments+0 result=%di:s32'
}

@test "the innermost variable of a name wins" {
	[[ $(fields "$(marked shadows outer)/kprobe") == name=*:s32 ]]
	[[ $(fields "$(marked shadows inner)/kprobe") == name=*:u8 ]]
	[[ $(fields "$(marked shadows 'outer again')/kprobe") == name=*:s32 ]]
}

@test "an inlined body does not see its caller's variables" {
	same "$(cut -f 1 "$MNT/$(marked callee 'in callee')/vars")" own
}

@test "a line with only an inlined call has a site, and one with no code has none" {
	same "$(hosts "$(marked caller 'only a call')/kprobe")" caller
	[[ ! -e $MNT/$(marked caller 'no code') ]]
	same "$(<"$MNT/query/why/caller:5")" \
		'line 5 of caller has no code; the nearest that have are 4 and 6'
}

@test "one pass over a line is one site, and each copy of it has its own" {
	same "$(hosts "$(marked in_macro macro)/kprobe")" in_macro
	same "$(fields "$(marked unrolled 'loop body')/kprobe" | tr '\n' ' ')" \
		'turn=\0:s32 turn=\1:s32 turn=\2:s32 '
}

@test "a line whose code was moved above its test is withheld" {
	build_kernel "$BATS_TEST_TMPDIR/arm" arm sites/lines.c
	mount_tree "$BATS_TEST_TMPDIR/arm"
	[[ ! -e $MNT/$(marked hoists hoisted)/kprobe ]]
	contains "$(<"$MNT/$(marked hoists hoisted)/why")" "moved this line's code"
}

@test "source marks exactly the lines that line/ lists, and lines/ probes them all" {
	local function
	for function in caller shadows with_cold_part; do
		same "$(awk '$2 ~ /^\*/ { print $1 }' "$MNT/func/$function/source")" \
			"$(ls -v "$MNT/func/$function/line")"
		same "$(probes "func/$function/lines/kprobe" | sort)" \
			"$(cd "$MNT" && probes "func/$function"/line/*/kprobe | sort)"
	done
}

@test "calls lists callees by line" {
	same "$(<"$MNT/func/caller/calls")" $'2\tuse\tcalled\n4\tcallee\tinlined'
}

@test "a file's line is the function's" {
	local file number
	file=$(find "$MNT/file" -name lines.c)
	number=$(grep -n 'in callee' "$FIXTURES/sites/lines.c" | cut -d : -f 1)
	same "$(probes "$file/line/$number/kprobe")" "$(probes "$(marked callee 'in callee')/kprobe")"
	same "$(tail -n +2 "$file/source" | grep -v '^#' | sed -E 's/^[ 0-9*!]+\t?//')" \
		"$(<"$FIXTURES/sites/lines.c")"
}

@test "group and anchor change every definition" {
	mount_tree "$BATS_FILE_TMPDIR/vmlinux" group=mine anchor=text
	local offset
	offset=$(nm "$BATS_FILE_TMPDIR/vmlinux" | awk '$3 ~ /^(_stext|both)$/ { print substr($1, 9) }' |
		{ read -r start && read -r both && echo $((0x$both - 0x$start)); })
	same "$(head -n 1 "$MNT/func/both/kprobe")" "p:mine/both _stext+$offset amount=%di:s64"
	run -1 grep -v '^p:mine/[^ ]* _stext+\|^#' "$MNT/all/kprobe"
}
