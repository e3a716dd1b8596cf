#!/usr/bin/env bats
# shellcheck disable=SC2016 # $retval and its kin belong to the kernel
# Argument lists, and the fetch that each value gets.

load ../lib/helpers

SOURCES=(values/types.c values/other_unit.c)

setup_file() {
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" x86_64 "${SOURCES[@]}"
	mount_tree "$BATS_FILE_TMPDIR/vmlinux"
}

teardown() { unmount_tree; }
teardown_file() { unmount_tree; }

# gives LIST FIELDS: at the entry of members().
gives() { same "$(fields "func/members/kprobe,$1")" "$2"; }

# mistaken LIST TEXT: no format has the file, but for why.
mistaken() {
	local format
	for format in kprobe bootconfig cmdline vars json; do
		[[ ! -e $MNT/func/members/$format,$1 ]] || fail "there is a $format,$1" || return
	done
	contains "$(<"$MNT/func/members/why,$1")" "$2"
}

from_text() {
	nm "$BATS_FILE_TMPDIR/vmlinux" | awk -v name="$1" '
		$3 == "_stext" { start = substr($1, 9) }
		$3 ~ "^" name "(\\.[0-9]+)?$" { end = substr($1, 9) }
		END { print "0x" end " - 0x" start }' | { read -r sum && echo "@_stext+$((sum))"; }
}

@test "members, through pointers, unions and typedefs" {
	gives item.number 'item_number=+0(%di):s64'
	gives 'item->link.next->previous' 'item_link_next_previous=+8(+24(%di)):x64'
	gives item.half,item.second 'item_half=+40(%di):u16 item_second=+41(%di):u8'
	gives f=item.flags 'f=+44(%di):u32'
	gives item.hidden.secret 'item_hidden_secret=+8(+64(%di)):s32'
}

@test "arrays, indexes and *" {
	gives 'item.row[2],item.row' 'item_row_2=+54(%di):s16 item_row=+50(%di):s16[4]'
	gives 'w=*item.words' 'w=+0(+88(%di)):x64'
	gives 'item.row:x8[3]' 'item_row=+50(%di):x8[3]'
}

@test "strings, user memory and casts" {
	gives item.label,item.text:string 'item_label=+8(%di):string item_text=+0(+16(%di)):string'
	gives item.text:ustring 'item_text=+0(+16(%di)):ustring'
	gives item.number@user 'item_number=+u0(%di):s64'
	gives item.callback:symbol,count:x 'item_callback=+80(%di):symbol count=%si:x32'
	gives 'r=((struct pair *)item.private).right' 'r=+4(+72(%di)):s32'
	gives count:b2@1%2F32 'count=%si:b2@1/8'
}

@test "bitfields in both byte orders, with DWARF 4 and 5" {
	local version
	for version in 4 5; do
		build_kernel "$BATS_TEST_TMPDIR/little" x86_64 "${SOURCES[@]}" -- -gdwarf-$version
		build_kernel "$BATS_TEST_TMPDIR/big" s390x "${SOURCES[@]}" -- -gdwarf-$version
		contains "$("$PROBEFS" --cat "$BATS_TEST_TMPDIR/little" func/members/kprobe,a=item.low,b=item.middle)" \
			'a=+48(%di):b3@0/8 b=+48(%di):b7@3/16'
		contains "$("$PROBEFS" --cat "$BATS_TEST_TMPDIR/big" func/members/kprobe,a=item.low,b=item.middle)" \
			'a=+48(%r2):b3@5/8 b=+48(%r2):b7@6/16'
	done
}

@test "a signed bitfield is named for its raw bits" {
	gives item.negative 'item_negative_bits=+49(%di):b5@2/8'
	contains "$(<"$MNT/func/members/why,item.negative")" 'cannot extend the sign'
}

@test "sets, and values that have no C name" {
	gives %none ''
	gives %params 'item=%di:x64 count=%si:s32'
	gives '$vars,%comm,%dx' 'item=%di:x64 count=%si:s32 comm=$comm:string dx=%dx:x64'
	same "$(<"$MNT/func/members/kprobe,as=mine,count")" 'p:probe/mine members+0 count=%si:s32'
}

@test "a cast is to a pointer, and string[N] is for pointers" {
	gives 'n=*(int *)item.private' 'n=+0(+72(%di)):s32'
	mistaken '(flags_t)count' 'a cast must be to a pointer'
	gives 'w=item.words:string[2]' 'w=+0(+88(%di)):string[2]'
	[[ ! -e "$MNT/func/members/kprobe,item.label:string[2]" ]]
	contains "$(<"$MNT/func/members/why,item.label:string[2]")" 'these are not pointers'
	run -1 grep 'can be had at' "$MNT/func/members/why,item.label:string[2]"
}

@test "globals and statics count from _stext" {
	gives counter "counter=$(from_text counter):s32"
	gives ticks "ticks=$(from_text ticks):u16"
	gives file_static "file_static=$(from_text file_static):s16"
	gives calls "calls=$(from_text calls):s32"
	same "$(fields func/members/return/kprobe,calls)" "calls=$(from_text calls):s32"
}

@test "per-CPU and __init data are refused with a reason" {
	[[ ! -e $MNT/func/members/kprobe,per_cpu_count && ! -e $MNT/func/members/kprobe,boot_setting ]]
	contains "$(<"$MNT/func/members/why,per_cpu_count")" 'per-CPU'
	contains "$(<"$MNT/func/members/why,boot_setting")" '__init data'
	gives count,+per_cpu_count 'count=%si:s32'
}

@test "a struct by value comes member by member" {
	same "$(fields func/by_value/kprobe)" 'pair_left=%di:s32 pair_right_bits=%di:b32@32/64'
}

@test "a pointer that is a register plus a constant, or optimised out, has its members" {
	local point
	point=$(marked contained container)
	same "$(fields "$point/kprobe")" 'link=%di:x64'
	same "$(fields "$point/kprobe,item.flags")" 'item_flags=+20(%di):u32'
	same "$(fields func/add_pair/kprobe,pair.right)" 'pair_right=%si:s32'
}

@test "a returned pointer comes with err, and has members" {
	same "$(fields func/lookup/return/kprobe)" 'ret=$retval:x64 err=$retval:s64'
	same "$(fields func/lookup/return/kprobe,%retval.flags)" 'ret_flags=+44($retval):u32'
}

@test "a return probe warns of its slots, and takes a number of them" {
	cd "$MNT/func/lookup/return"
	local plain
	plain=$(<kprobe)
	same "${plain%% *}" r:probe/lookup__return
	contains "$(<why)" 'kprobe,maxactive=N'
	same "$(<kprobe,maxactive=200)" "r200${plain#r}"
	same "$(<"$MNT/query/kprobe/lookup%return maxactive=200")" "r200${plain#r}"
	contains "$(<cmdline,%none,maxactive=4096)" kprobe_event=r4096:probe/
	same "$(<bootconfig,maxactive=200)" "$(<bootconfig)"
	contains "$(<why,maxactive=200)" 'bootconfig: it has no way to say maxactive'
	same "$(jq .maxactive json json,maxactive=9 | xargs)" 'null 9'
	same "$(fields func/lookup/return/kprobe,maxactive=ret)" 'maxactive=$retval:x64'
	contains "$(<why,maxactive=4097)" 'at most 4096'
	contains "$(<why,maxactive=0)" 'cannot be 0'
	contains "$(<why,maxactive=1,maxactive=2)" twice
	mistaken maxactive=200 'only a return point'
	same "$("$PROBEFS" -o maxactive=50 --cat "$BATS_FILE_TMPDIR/vmlinux" \
		func/lookup/{kprobe,return/kprobe,return/kprobe\,maxactive=7} | cut -d : -f 1 | xargs)" 'p r50 r7'
}

@test "the caller is found at the entry and after a call" {
	gives %caller 'caller=+0(%sp):symbol'
	build_kernel "$BATS_TEST_TMPDIR/arm" arm "${SOURCES[@]}"
	mount_tree "$BATS_TEST_TMPDIR/arm"
	gives %caller 'caller=%lr:symbol'
	[[ $(fields "$(marked calls_out 'after a call')/kprobe,%caller") == caller=+*'(%sp):symbol' ]]
}

@test "a return address that may be signed is doubtful" {
	build_kernel "$BATS_TEST_TMPDIR/arm64" arm64 "${SOURCES[@]}" -- -mbranch-protection=pac-ret
	mount_tree "$BATS_TEST_TMPDIR/arm64"
	same "$(<"$MNT/func/calls_out/why,%caller")" ''
	contains "$(<"$MNT/$(marked calls_out 'after a call')/why,%caller")" 'pointer authentication'
}

@test "a 64-bit value in two registers is two halves" {
	build_kernel "$BATS_TEST_TMPDIR/ppc" ppc "${SOURCES[@]}"
	mount_tree "$BATS_TEST_TMPDIR/ppc"
	same "$(fields func/widths/kprobe,wide)" 'wide_lo=%gpr8:u32 wide_hi=%gpr7:u32'
}

@test "names that the kernel would refuse are changed" {
	[[ $(fields func/awkward_names/kprobe) =~ ^common_pid_=%di:s32\ [a-z0-9_]{32}=%si:s32$ ]]
	gives count,count:x 'count=%si:s32 count_2=%si:x32'
}

@test "a variable keeps its name when a member's field would have the same" {
	same "$(fields func/namesakes/kprobe)" 'pair_left_2=%di:s32 pair_right_bits=%di:b32@32/64 pair_left=%si:s64'
	same "$(fields func/namesakes/kprobe,pair.left,pair_left)" 'pair_left_2=%di:s32 pair_left=%si:s64'
	same "$(fields func/namesakes/kprobe,pair.left)" 'pair_left=%di:s32'
	same "$(fields func/namesakes/kprobe,%comm,comm=pair_left)" 'comm_2=$comm:string comm=%si:s64'
}

@test "vars spells types as C does, and lists members" {
	same "$(cut -f 1-4 "$MNT/func/members/vars")" \
		$'item\tstruct item *\t%di:x64\tmembers+0\ncount\tint\t%si:s32\tmembers+0'
	same "$(cut -f 1,2 "$MNT/func/members/vars,item" | grep 'callback\|words\|row' | xargs -d '\n')" \
		$'item.row\tshort[4] item.callback\tint (*)(struct item *, ...) item.words\tchar *const *'
	contains "$(<"$MNT/func/members/vars,item.number")" 'follows a pointer'
}

@test "a variable that cannot be had says where it can" {
	build_kernel "$BATS_TEST_TMPDIR/plain" x86_64 "${SOURCES[@]}" -- -fno-ipa-ra
	mount_tree "$BATS_TEST_TMPDIR/plain"
	local point
	point=$(marked calls_out 'after a call')
	[[ ! -e $MNT/$point/kprobe,argument ]]
	contains "$(<"$MNT/$point/why")" "'argument' can be had at lines 0-2"
	same "$(fields "$point/kprobe,+argument,result")" 'result=%ax:s64'
}

@test "a request that makes no sense is absent, and why points at it" {
	mistaken cuont "no variable 'cuont' here; did you mean 'count'?"
	mistaken item.nmber "did you mean 'number'?"
	mistaken item.private.x 'cast it first'
	mistaken 'item.row[4]' "outside 'short[4]'"
	mistaken count,,item 'write %params instead'
	mistaken count:u7 'count:u<HERE>7'
	mistaken %retval 'only a return point'
	mistaken %rax "no register 'rax'"
	mistaken as=9lives "an event's name"
	mistaken "item$(printf '.link.next%.0s' {1..20})" 'at most 32 steps'
}

@test "a fetch that the kernel has no room for is left out" {
	local chain
	chain=item.link$(printf '.previous%.0s' {1..14})
	[[ ! -e $MNT/func/members/kprobe,$chain ]]
	contains "$(<"$MNT/func/members/why,$chain")" 'more pointers than a probe can follow'
}

@test "bootconfig drops trailing fields to fit, and says so" {
	local list
	list=$(printf ',a_long_name_for_field_%d=item.link.next' {1..9})
	(($(grep -c a_long_name_for_field_9 "$MNT/func/members/kprobe$list") == 1))
	run -1 grep a_long_name_for_field_9 "$MNT/func/members/bootconfig$list"
	grep -q a_long_name_for_field_1 "$MNT/func/members/bootconfig$list"
	grep -q '^bootconfig: cut .*a_long_name_for_field_9' "$MNT/func/members/why$list"
}

@test "different requests get different events, however they are spelled" {
	cd "$MNT"
	same "$(cut -d ' ' -f 1 func/members/kprobe{,\,count,\,count:x,\,item,\,%none} | sort -u | wc -l)" 5
	same "$(<'query/kprobe/members item->number')" "$(<func/members/kprobe,item.number)"
}

@test "a stack slot in ARM code is where the code has it, not where GCC says" {
	build_kernel "$BATS_TEST_TMPDIR/arm" arm values/spills.c -- -Wl,--defsym=outside=_stext
	mount_tree "$BATS_TEST_TMPDIR/arm"
	local code second kept point
	code=$(objdump -d "$BATS_TEST_TMPDIR/arm")
	second=$(sed -n 's/.*str\tr1, \[sp, #\([0-9]*\).*/\1/p' <<<"$code" | head -n 1)
	kept=$(sed -n 's/.*add\tr0, sp, #\([0-9]*\).*/\1/p' <<<"$code")
	point=$(marked spills spilled)
	same "$(fields "$point/kprobe,kept")" "kept=+$kept(%sp):s32"
	# By how much GCC errs is known only up to version 12.
	if (($(arm-linux-gnueabihf-gcc -dumpversion) <= 12)); then
		same "$(fields "$point/kprobe,second")" "second=+$second(%sp):s32"
	else
		contains "$(<"$MNT/$point/why,second")" 'GCC often gives a wrong stack slot'
	fi
}
