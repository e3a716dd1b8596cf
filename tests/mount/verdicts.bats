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

# mount_lesser RELEASE [FLAG...]: a kernel with no README for tracefs, so that its release sets limits.
mount_lesser() {
	printf '%s\n' 'long init_task;' >"$BATS_TEST_TMPDIR/real.c"
	build_kernel "$BATS_TEST_TMPDIR/real" x86_64 sites/entries.c "$BATS_TEST_TMPDIR/real.c" -- \
		-DNO_TRACING "-DKERNEL_RELEASE=\"$1\"" "${@:2}"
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
	mount_lesser 4.4.0 -Wl,--defsym=kprobe_dispatcher=complain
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
	build_kernel "$BATS_TEST_TMPDIR/real" x86_64 sample.c "$BATS_TEST_TMPDIR/real.c" -- -DNO_TRACING
	mount_tree "$BATS_TEST_TMPDIR/real"
	local line
	[[ ! -e $MNT/func/vfs_read/return/kprobe,pos ]]
	line=$(sed -n "s|.* \(line/[0-9]*\) is the last line that has both it and 'ret'.*|\1|p" \
		"$MNT/func/vfs_read/return/why,pos")
	[[ $line && $(fields "func/vfs_read/$line/kprobe,pos,ret") == pos=*' ret='* ]]
}

@test "a kernel without kprobe events says so at mount" {
	EXPECTED_LOG='no kprobe events'
	mount_lesser 6.1.0
	contains "$(<"$MNT_LOG")" CONFIG_KPROBE_EVENTS
	withheld func/out_of_line no-kprobe-events CONFIG_KPROBE_EVENTS
}

@test "a kernel with too few symbols to tell gets the least that its version has, and says so" {
	EXPECTED_LOG='too few symbols'
	mount_built x86_64 sites/entries.c -- -DNO_TRACING '-DKERNEL_RELEASE="5.3.0"'
	contains "$(<"$MNT_LOG")" 'only the features that every Linux of its version has'
	contains "$(<"$MNT/why")" 'too few symbols'
	same "$(fields func/out_of_line/kprobe,third:ustring)" 'third=+0(%dx):ustring'
	same "$(fields func/cloned/kprobe)" 'varying=%di:s64'
	# The kernel's own $arg1 and boot-time tracing depend on how it was configured.
	same "$(fields func/out_of_line/kprobe,\$arg1)" 'arg1=%di:x64'
	contains "$(<"$MNT/func/out_of_line/bootconfig")" 'does not show whether'
	contains "$(<"$MNT/func/out_of_line/cmdline")" kprobe_event=
}

@test "a kernel that has lost its local symbols still shows what it takes" {
	cd "$BATS_TEST_TMPDIR"
	echo 'const char text[] = "tracing mini-HOWTO: kprobe_events fetcharg imm-value";' >text.c
	mount_built x86_64 sites/entries.c "$PWD/text.c" -- -DNO_TRACING '-DKERNEL_RELEASE="5.3.0"'
	contains "$(fields func/cloned/kprobe)" '=\7:'
	[[ ! -e $MNT/func/out_of_line/kprobe,third:ustring ]]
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
	build_kernel "$BATS_TEST_TMPDIR/tables" x86_64 verdicts/tables.c -- -DNO_TRACING
	mount_tree "$BATS_TEST_TMPDIR/tables"
	withheld func/untraced notrace CONFIG_KPROBE_EVENTS_ON_NOTRACE
	withheld func/patched/return return-blacklist 'forbids a return probe'
	withheld "$(marked patched key)" jump-label 'static key'
	withheld "$(marked patched static)" static-call 'static call'
	withheld "$(marked patched warns)" bug 'BUG or a WARN'
}

# rules SPEC...: for each, the rule that withholds it, or `-`.
rules() {
	local spec
	for spec; do
		jq -r '.sites[0].verdict.rule // "-"' "$MNT/query/json/$spec"
	done | xargs
}

# mount_built ARCH SOURCE... [-- FLAG...]: in place of what the test had mounted.
mount_built() {
	unmount_tree
	build_kernel "$BATS_TEST_TMPDIR/built" "$@"
	mount_tree "$BATS_TEST_TMPDIR/built"
}

# mount_emulating RELEASE WALK [DIRECT INDIRECT]: see verdicts/emulation.c.
mount_emulating() {
	local flags=(-DNO_TRACING "-DKERNEL_RELEASE=\"$1\"" "-DWALK=\"$2\"")
	(($# == 2)) || flags+=("-DDIRECT=\"$3\"" "-DINDIRECT=\"$4\"")
	mount_built x86_64 verdicts/emulation.c -- "${flags[@]}"
}

# shellcheck disable=SC2016
ADDS_FOUR='add $4, %rax' SEES_INT3='cmpb $0xcc, (%rdi);'

@test "x86: a call is unsafe if the kernel's own code takes it for five bytes" {
	local calls=({plain,prefixed,patched,register}_call+1 prefixed_{jump,branch}+1)
	mount_emulating 7.2.0 ret "$ADDS_FOUR" nop
	same "$(rules "${calls[@]}")" '- unsafe unsafe - - -'
	mount_emulating 6.1.0 ret nop 'lea 4(%rax), %rdx'
	same "$(rules "${calls[@]}")" '- - - unsafe - -'
}

@test "x86: whether a kernel emulates is read from its image, not from its version" {
	local sites=({memory_call,counted_loop,popping_return,halts,prefixed_call}+1)
	mount_emulating 5.10.0 ret nop nop
	same "$(rules "${sites[@]}")" 'instruction unsafe unsafe unsafe -'
	mount_emulating 5.10.0 ret
	same "$(rules "${sites[@]}")" '- - - unsafe -'
}

@test "x86: a kernel that stops at an int3 takes nothing behind one" {
	local sites=(has_int3+2 returns_early+8 signed_branch+1)
	mount_emulating 5.15.0 "$SEES_INT3 ret" nop nop
	same "$(rules "${sites[@]}")" 'instruction - unsafe'
	mount_emulating 6.1.0 "$SEES_INT3 jmp __x86_return_thunk" nop nop
	same "$(rules "${sites[@]}")" 'instruction instruction -'
	mount_emulating 5.15.0 "$SEES_INT3 call kgdb_has_hit_break; jmp __x86_return_thunk" nop nop
	same "$(rules "${sites[@]}")" '- - -'
}

@test "x86: no probe is optimised over a target that the kernel does not see" {
	local sites=({rejoined,keyed,seen,calls}+1 rejoined+3)
	mount_built x86_64 verdicts/detours.c -- -DOPTIMISES
	same "$(rules "${sites[@]}")" 'unsafe unsafe - - -'
	contains "$(<"$MNT/$(marked leaves cold)/why")" 'would optimise a probe'
	contains "$(<"$MNT/query/why/keyed+1")" debug.kprobes-optimization
	mount_built x86_64 verdicts/detours.c
	same "$(rules "${sites[@]}")" '- - - - -'
}

@test "an access that may fault is refused on arm64, and unsafe elsewhere" {
	local row
	for row in arm64:exception-table arm:unsafe x86_64:unsafe; do
		mount_built "${row%:*}" verdicts/fixup.c
		same "$(jq -r '.sites[0].verdict.rule' "$MNT/$(marked faults access)/json")" "${row#*:}"
	done
}

@test "arm64: what follows a load-acquire is refused only by a kernel with the wider mask" {
	mount_built arm64 verdicts/acquire.c -- -DMASK=0x3f400000
	same "$(rules {acquires,reserves}+4)" 'instruction instruction'
	mount_built arm64 verdicts/acquire.c -- -DMASK=0x3fc00000
	same "$(rules {acquires,reserves}+4)" '- instruction'
}

# mount_patchable ARCH NO_OPS,BEFORE
mount_patchable() {
	local table=__patchable_function_entries
	mount_built "$1" verdicts/neighbours.c -- "-fpatchable-function-entry=$2" -fno-toplevel-reorder \
		"-Wl,--defsym=__start_mcount_loc=__start_$table,--defsym=__stop_mcount_loc=__stop_$table"
}

@test "an ftrace record before a function belongs to that function" {
	mount_patchable riscv64 8,4
	same "$(rules before+0 after+0 traced+{0,2,4,6,8})" 'notrace notrace - ftrace ftrace ftrace -'
	[[ -e $MNT/func/traced/return/kprobe ]]
	mount_patchable riscv64 4,0
	same "$(rules before+0 after+0 traced+{0,4,8})" 'notrace notrace ftrace ftrace -'
	mount_patchable ppc 3,1
	same "$(rules before+0 after+0 traced+{0,4,8})" 'notrace notrace - ftrace -'
}

@test "text that only older kernels have is forbidden too" {
	local row text
	for row in arm64:exception arm:exception x86_64:irqentry; do
		text=__${row#*:}_text
		mount_built "${row%:*}" verdicts/neighbours.c -- \
			"-Wl,--defsym=${text}_start=before,--defsym=${text}_end=traced"
		same "$(rules before+0 traced+0)" 'blacklist -'
	done
}

@test "fetches that no kernel parses are left out" {
	mount_built x86_64 sample.c
	contains "$(<"$MNT/func/vfs_read/why,buf:u8[4]@user")" 'no arrays of numbers in user memory'
	contains "$(<"$MNT/func/vfs_read/why,+u0(%si):char[4]")" 'no arrays of numbers in user memory'
	same "$(fields 'func/vfs_read/kprobe,buf:u8[4]')" 'buf=+0(%si):u8[4]'
	contains "$(<"$MNT/func/vfs_read/return/why,buf:symstr")" "try 'symbol'"
	contains "$(<"$MNT/func/vfs_read/return/why,\$arg2:symstr")" "try 'symbol'"
	same "$(fields func/vfs_read/return/kprobe,buf:symbol)" "buf=\$arg2:symbol"
}

# cmdline_length ARCH RELEASE: of a point with 60 values, where the kernel's buffer has 4096 bytes.
cmdline_length() {
	echo "char boot_command_line[4096]; void f(long a$(printf ', long a%d' {2..60})) {}" \
		>"$BATS_TEST_TMPDIR/wide.c"
	build_kernel "$BATS_TEST_TMPDIR/wide" "$1" "$BATS_TEST_TMPDIR/wide.c" -- "-DKERNEL_RELEASE=\"$2\""
	"$PROBEFS" -o machine=real --cat "$BATS_TEST_TMPDIR/wide" func/f/cmdline | wc -c
}

@test "a command line may be shorter than its buffer" {
	local length
	(($(cmdline_length s390x 5.16.0) > 896))
	length=$(cmdline_length s390x 5.10.0)
	((length > 256 && length < 896))
	length=$(cmdline_length arc 6.1.0)
	((length > 0 && length < 256))
}

@test "bootconfig holds 1,024 nodes before 6.3" {
	local release
	{
		echo 'static inline __attribute__((always_inline)) void f(void) { __asm__ volatile("nop"); }'
		echo "void g(void) { $(printf 'f(); %.0s' {1..1100}) }"
	} >"$BATS_TEST_TMPDIR/many.c"
	for release in 6.1.0 6.3.0; do
		mount_built x86_64 "$BATS_TEST_TMPDIR/many.c" -- "-DKERNEL_RELEASE=\"$release\""
		[[ -e $MNT/func/f/bootconfig ]] && echo "$release"
	done >"$BATS_TEST_TMPDIR/fitting"
	same "$(<"$BATS_TEST_TMPDIR/fitting")" 6.3.0
}

@test "a probe between a reserving load and its store would loop for ever" {
	local row arch load store address mnemonic seen
	need llvm-objdump-19
	for row in 'arm ldrex strex' 'arm-thumb ldrex strex' 'ppc64le lwarx stwcx.' 'mipsel ll sc'; do
		read -r arch load store <<<"$row"
		mount_built "$arch" verdicts/atomic.c
		seen=$(llvm-objdump-19 --no-show-raw-insn --disassemble-symbols=adds "$BATS_TEST_TMPDIR/built" |
			grep -P '^ *[0-9a-f]+: +\t[a-z]' | while read -r address mnemonic _; do
			case $mnemonic in
			"$load" | "$store") echo "$mnemonic" ;;
			*) rules "0x${address%:}" ;;
			esac
		done | xargs)
		[[ $seen =~ ^(-\ )+$load\ (unsafe\ )+$store\ (.*\ )?-($|\ ) ]] || fail "on $arch: $seen"
	done
}

@test "a function that the trap of a probe runs is unsafe, on the architecture where it does" {
	local names=(-Dbefore=_raw_spin_lock_irqsave -Dafter=check_return_regs_valid)
	mount_built arm verdicts/neighbours.c -- "${names[@]}"
	same "$(rules _raw_spin_lock_irqsave{,%return} check_return_regs_valid)" 'unsafe unsafe -'
	mount_built ppc64le verdicts/neighbours.c -- "${names[@]}"
	same "$(rules _raw_spin_lock_irqsave check_return_regs_valid)" '- unsafe'
}

@test "code that changes the preemption count is unsafe where a probe changes it too" {
	local row store
	for row in ppc64le:unsafe arm64:-; do
		mount_built "${row%:*}" verdicts/count.c
		store=$(llvm-objdump-19 --disassemble-symbols=disables "$BATS_TEST_TMPDIR/built" |
			grep -P '\t(stw|str)\s' | cut -d : -f 1 | xargs)
		same "$(rules "0x${store% *}" "0x${store#* }")" "${row#*:} -"
	done
}

@test "what needs its own address is unsafe on a powerpc kernel that optimises probes" {
	local sites=({calls,adds_address,loads_address,jumps,calls_pointer,loads_number}+0 traced+{4,8})
	mount_built ppc64le verdicts/own_address.c -- -DOPTIMISES
	same "$(rules "${sites[@]}")" 'unsafe unsafe unsafe - - - - unsafe'
	mount_built ppc64le verdicts/own_address.c
	same "$(rules "${sites[@]}")" '- - - - - - - -'
}
