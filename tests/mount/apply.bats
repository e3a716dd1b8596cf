#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr and $stderr_lines
# How apply reads its input, under both shells, against a folder that stands in for /sys and /run.
# What a kernel makes of it is tested in tests/boot/apply.bats.

load ../lib/helpers
load ../lib/guest

setup_file() {
	need dash busybox
	cd "$BATS_FILE_TMPDIR" || return
	build_kernel image x86_64 apply/counter.c
	mount_tree "$PWD/image"
	mkdir applets
	"$(command -v busybox)" --install -s applets
}

teardown_file() { unmount_tree; }

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	EVENTS=target/sys/kernel/tracing/kprobe_events
	mkdir -p target/{run,sys/kernel/tracing/events}
	: >"$EVENTS"
	write_notes little "$(<"$MNT/build-id")"
	ENTRY=$(grep ^p "$MNT/func/count_down/kprobe")
}

# write_notes little|big ID: another note, then the build id, as /sys/kernel/notes has them.
write_notes() {
	python3 -c 'import struct, sys
order = "<" if sys.argv[1] == "little" else ">"
for name, kind, body in (b"Xen\0", 3, b"1234"), (b"GNU\0", 3, bytes.fromhex(sys.argv[2])):
    sys.stdout.buffer.write(struct.pack(order + "III", 4, len(body), kind) + name + body)
' "$@" >target/sys/kernel/notes
}

with_dash() { dash "$ROOT/scripts/apply" --root "$PWD/target" "$@"; }
with_ash() { PATH=$BATS_FILE_TMPDIR/applets sh "$ROOT/scripts/apply" --root "$PWD/target" "$@"; }

stand_in_for_ssh() {
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' '[ "$1" = board ] && exec sh -c "$2"' >ssh
	chmod +x ssh
	export PROBEFS_SSH=$PWD/ssh
}

# adds LINES ARGUMENT...
adds() {
	local shell
	for shell in with_dash with_ash; do
		: >"$EVENTS"
		$shell add "${@:2}"
		same "$(<"$EVENTS")" "$1"
	done
}

# refuses TEXT ARGUMENT...: says TEXT, and writes nothing.
refuses() {
	local shell
	for shell in with_dash with_ash; do
		: >"$EVENTS"
		run ! $shell "${@:2}"
		[[ $output == *"$1"* ]] || fail "expected: $1" "     got: $output"
		[[ ! -s $EVENTS ]]
	done
}

@test "the tree's apply is the script" {
	cmp "$MNT/apply" "$ROOT/scripts/apply"
	[[ -x $MNT/apply ]]
}

@test "takes a point, a file, a name and a query, and each definition once" {
	adds "$ENTRY" "$MNT/func/count_down" "$MNT/func/count_down/kprobe"
	adds "$ENTRY" --tree "$MNT" count_down func/count_down/
	adds "$(<"$MNT/func/count_down/kprobe,n=from")" "$MNT/func/count_down/kprobe,n=from"
	adds "$(<"$MNT/query/kprobe/count_down n=from")" --tree="$MNT" 'count_down n=from'
	"$MNT/apply" list --root target count_down/return | grep -x 'absent probe/count_down__return'
}

@test "a file named as a function does not hide it" {
	echo text >count_down
	adds "$ENTRY" --tree "$MNT" count_down
}

@test "passes on why there is no definition" {
	refuses "did you mean 'from'" add "$MNT/func/count_down/kprobe,form"
	refuses count_dawn add --tree "$MNT" count_down count_dawn
	refuses 'give --tree DIR or --cache FILE' add count_down
}

@test "compares build ids in either byte order" {
	write_notes big "$(<"$MNT/build-id")"
	adds "$ENTRY" "$MNT/func/count_down"
	write_notes big 0123456789abcdef
	refuses "has build id 0123456789abcdef, but these definitions are for $(<"$MNT/build-id")" \
		add "$MNT/func/count_down"
	adds "$ENTRY" --force "$MNT/func/count_down"
	rm target/sys/kernel/notes
	refuses 'cannot read a build id' add "$MNT/func/count_down"
}

@test "looks functions up in a saved cache, however it was saved" {
	cp "$MNT/all/kprobe" plain
	{ printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' plain; } >windows
	gzip -k windows
	adds "$ENTRY" --cache plain count_down
	adds "$ENTRY" --cache windows 'count_d*'
	adds "$ENTRY" --cache windows.gz count_down
	refuses "no function 'count'" add --cache plain count
	head -c -9 windows.gz >short.gz
	refuses 'damaged or cut short' add --cache short.gz count_down
	write_notes little 0123456789abcdef
	refuses 'has build id 0123456789abcdef' add --cache windows.gz count_down
}

@test "says what a cache lacks" {
	cp "$MNT/all/kprobe" plain
	run -0 --separate-stderr with_ash add --cache plain count_down
	contains "$stderr" 'no inlined copies'
	refuses 'a cache holds only the entries' add --cache plain count_down%return
	[[ $output != *--cache* ]]
}

@test "takes lines that end in CR alone" {
	printf '# two\rp:a/one f\rp:a/two g\r' >saved
	adds $'p:a/one f\np:a/two g' saved
}

@test "saves points with their build id, which another kernel then refuses" {
	with_dash save --tree "$MNT" count_down 'count_down n=from' >saved
	same "$(head -n 2 saved)" "# probefs points, format 1"$'\n'"# build-id $(<"$MNT/build-id")"
	with_ash save saved | cmp - saved
	adds "$ENTRY"$'\n'"$(<"$MNT/query/kprobe/count_down n=from")" saved
	sed '1s/1$/2/' saved >later
	refuses 'a later version' add later
	write_notes little 0123456789abcdef
	refuses "these definitions are for $(<"$MNT/build-id")" add saved
}

@test "takes a file of queries" {
	printf '%s\r\n' '# mine' '' '  count_down n=from  # why' func/count_down >queries
	adds "$(<"$MNT/query/kprobe/count_down n=from")"$'\n'"$ENTRY" --tree "$MNT" queries
	refuses "queries, line 3: 'count_down n=from' is not a point or a file" add queries
	echo count_dawn >>queries
	refuses "queries, line 5: 'count_dawn' has no kprobe" add --tree "$MNT" queries
}

@test "takes the target's tree from a folder of kernels, or says which is missing" {
	local id
	id=$(<"$MNT/build-id")
	copy_tree "lab/by-id/$id" func/count_down
	copy_tree lab/by-id/00ff func/count_down
	echo 00ff >lab/by-id/00ff/build-id
	echo 'p:probe/other count_down' >lab/by-id/00ff/func/count_down/kprobe
	cp "$ROOT/scripts/apply" lab
	stand_in_for_ssh
	adds "$ENTRY" --tree lab count_down
	write_notes big 00ff
	adds 'p:probe/other count_down' --tree lab --ssh board count_down
	same "$(lab/apply list --root target count_down)" 'off probe/other'
	write_notes big 0123456789abcdef
	refuses 'build id 0123456789abcdef, which lab/by-id lacks' add --tree lab count_down
	refuses 'board runs the kernel with build id 0123456789abcdef' add --tree lab --ssh board count_down
}

@test "does not mix the definitions of one build with the id of the next" {
	local pid
	copy_tree tree func/count_down
	mkfifo slow
	write_notes little 00ff
	with_dash add --tree tree ./slow 2>said 3>&- &
	pid=$!
	{ echo 00ff >tree/build-id && echo "$ENTRY"; } >slow
	wait $pid || contains "$(<said)" 'has just moved on to another build'
	same "$(<"$EVENTS")" ''
}

@test "waits for a running apply, and not for a dead one" {
	local namespace pid waiter
	namespace=$(readlink /proc/self/ns/pid | tr -dc 0-9)
	sleep 600 3>&- &
	pid=$!
	touch "target/run/probefs-apply.lock.$pid.$(cut -d ' ' -f 22 /proc/$pid/stat).$namespace"
	with_dash add "$MNT/func/count_down" 3>&- &
	waiter=$!
	sleep 1
	run cat "$EVENTS"
	kill $pid
	wait $waiter
	same "$output" ''
	same "$(<"$EVENTS") $(ls target/run)" "$ENTRY probefs-apply.events"
}

@test "follows a dead run's journal, but not a batch that was cut short" {
	printf '%s\n' 'probefs-apply journal, format 1' begin 'delete a/one kprobe' 'delete a/two kprobe' \
		end begin 'delete a/cut kprobe' begin 'settled a/two' end begin 'delete a/th' \
		>"target/run/probefs-apply.journal.1.x.$(readlink /proc/self/ns/pid | tr -dc 0-9)"
	with_ash remove --all
	same "$(<"$EVENTS")$(ls target/run)" '-:a/one'
}

@test "writes backslashes and shell syntax as they stand" {
	# shellcheck disable=SC2016
	local line='p:mine/odd count_down a=\0101 b=\"$(id)`id`*" c=$stack'
	echo "$line" >saved
	adds "$line" saved
}

@test "loads definitions in the order in which they stand, whatever their events" {
	printf 'p:probe/%s\n' 'z count_down+4' 'a count_down+4' 'z count_down' 'm count_down+4' 'a count_down' >saved
	adds "$(<saved)" saved
}

@test "passes on the warnings of sites that may mislead, and only a few of many" {
	local shell
	copy_tree tree func/count_down
	echo 'count_down+0: left out of nothing' >tree/func/count_down/why
	run -0 --separate-stderr with_dash add tree/func/count_down
	same "$stderr" ''
	seq -f 'count_down+%g: may mislead: it is shared' 2 >>tree/func/count_down/why
	for shell in with_dash with_ash; do
		run -0 --separate-stderr $shell add --tree tree count_down
		same "$stderr" "$(seq -f 'apply: warning: count_down+%g: may mislead: it is shared' 2)"
	done
	run --separate-stderr with_ash trace tree/func/count_down/kprobe
	contains "$stderr" 'count_down+2: may mislead'
	seq -f 'count_down+%g: may mislead: it is shared' 30 >tree/func/count_down/why
	run -0 --separate-stderr with_ash add tree/func/count_down
	same "${#stderr_lines[@]} ${stderr_lines[4]}" \
		'5 apply: warning: and 26 more like these: see tree/func/count_down/why'
	run -0 --separate-stderr with_ash list tree/func/count_down
	same "$stderr" ''
}

@test "gives return probes more slots, where the kernel takes a number and none is named" {
	printf '%s\n' 'r:a/one f' 'r7:a/two f' 'p:a/three f' >saved
	adds "$(<saved)" saved
	echo 'r[maxactive][:[<group>/]<event>]' >target/sys/kernel/tracing/README
	adds "$(sed 's/^r:/r4096:/' saved)" saved
	seq -f 'r:a/e%g f' 128 >saved
	adds "$(sed 's/^r:/r512:/' saved)" saved
}

@test "knows its return probes by a ledger that names no slots" {
	echo 'r:a/one f' | tee saved >target/run/probefs-apply.events
	echo 'r10:a/one f' >"$EVENTS"
	same "$(with_ash list)" 'off a/one'
	same "$(with_dash add saved)" 'kept a/one'
	echo 'r200:a/one f' >saved
	same "$(with_dash list saved)" 'changed a/one'
}

@test "takes nothing but definitions" {
	printf '%s\n' "$ENTRY" '-:theirs/event' >saved
	refuses 'saved, line 2' add saved
	echo 'p:../../x vfs_read' >saved
	refuses 'saved, line 1' add saved
	refuses 'holds no definition' add /dev/null
}

@test "explains a wrong command line" {
	refuses 'needs a WHAT' remove
	refuses 'unknown option --fliter' trace --fliter x count_down
	refuses '--filter needs a value' trace count_down --filter
	refuses 'does not go with add' add count_down -- ls
	refuses "not one of" count_down
}

@test "acts over ssh with only sh at the other end" {
	stand_in_for_ssh
	adds "$ENTRY" --ssh board "$MNT/func/count_down"
	same "$(with_ash list --ssh board)" 'off probe/count_down'
	write_notes little 0123456789abcdef
	refuses 'has build id 0123456789abcdef' add --ssh board "$MNT/func/count_down"
}

@test "joins points for one boot, with the settings once" {
	printf '%s\n' 'p:a/one f+4 x=%di:u8' 'p:a/one g x=%si:u8' 'r:b/two f' >saved
	same "$(with_ash cmdline saved saved)" "kprobe_event=p:a/one,f+4,x=%di:u8;p:a/one,g,x=%si:u8;\
r4096:b/two,f trace_event=a:*,b:* trace_buf_size=1024K trace_clock=local"
	with_dash bootconfig --buffer 64 saved >joined
	same "$(xargs <joined)" "kernel.trace_clock = local ftrace.buffer_size = 64KB \
ftrace.event.kprobes.one { probes = f+4 x=%di:u8, g x=%si:u8 enable } \
ftrace.event.kprobes.two { probes = f%return enable }"
	with_ash bootconfig --buffer 64 joined | cmp - joined
}

@test "refuses more than a boot can hold" {
	seq -f 'p:probe/event%g function_with_a_long_name' 500 >saved
	refuses 'the whole command line holds' cmdline saved
	refuses 'a bootconfig holds' bootconfig saved
}
