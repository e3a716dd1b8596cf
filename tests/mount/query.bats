#!/usr/bin/env bats
# shellcheck disable=SC2016 # $retval and its kin belong to the kernel
# query/: perf probe's syntax, with each example of perf-probe(1) that needs no running kernel.

load ../lib/helpers

setup_file() {
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" x86_64 query/sched.c
	mount_tree "$BATS_FILE_TMPDIR/vmlinux"
}

setup() { cd "$MNT" || return; }
teardown_file() { unmount_tree; }

# alike SPEC PATH: the two give the same probes.
alike() { same "$(probes "query/kprobe/$1")" "$(probes "$2")"; }

# senseless SPEC TEXT
senseless() {
	[[ ! -e query/kprobe/$1 && ! -e query/json/$1 ]] && contains "$(<"query/why/$1")" "$2"
}

numbers() { grep -v '^#' "query/source/$1" | awk '{ print $1 }' | xargs; }

@test "a function, a line and a return are the same bytes as their paths" {
	local format
	for format in kprobe bootconfig cmdline vars json why; do
		cmp "query/$format/schedule" "func/schedule/$format"
		cmp "query/$format/schedule:12 cpu" "func/schedule/line/12/$format,cpu"
		cmp "query/$format/schedule%return" "func/schedule/return/$format"
	done
	[[ $(probes 'query/kprobe/schedule:12 cpu') == schedule+*' cpu='*:s32 ]]
}

@test "EVENT= and GROUP:EVENT= name the event" {
	contains "$(<query/kprobe/mine=schedule)" 'p:probe/mine schedule+0'
	contains "$(<query/kprobe/ours:mine=schedule%return)" 'r:ours/mine schedule+0'
}

@test "a file, by any suffix of its path" {
	alike schedule@sched.c func/schedule/kprobe
	alike schedule@query%2Fsched.c:12 func/schedule/line/12/kprobe
	alike schedule:12@sched.c func/schedule/line/12/kprobe
	alike "sched.c:$(grep -n 'update_rq_clock(rq);' "$FIXTURES/query/sched.c" | cut -d : -f 1)" \
		func/schedule/line/12/kprobe
}

@test "a pattern matches whole lines, whatever their blanks" {
	alike 'schedule;update_rq_clock*' func/schedule/line/12/kprobe
	alike 'sched.c;update_rq_clock(rq);' func/schedule/line/12/kprobe
	alike 'schedule;rq=cpu_rq*' func/schedule/line/10/kprobe
	senseless 'schedule;cpu_rq' 'must match the whole line'
}

@test "a glob gives each function an event" {
	alike 'sched*' <(cat func/sched*/kprobe)
	same "$(cut -d ' ' -f 1 'query/kprobe/sched*' | sort -u | wc -l)" 2
	senseless 'nothing*' "no function matches 'nothing*'"
}

@test "an offset must be at an instruction" {
	local offsets start address
	read -r start _ < <(nm "$BATS_FILE_TMPDIR/vmlinux" | grep -w schedule)
	offsets=$(objdump -d --no-show-raw-insn --disassemble=schedule "$BATS_FILE_TMPDIR/vmlinux" |
		awk '/^f.*:\t/ && !/nop/ { print substr($1, 1, 16) }' |
		while read -r address; do echo $((0x$address - 0x$start)); done)
	same "$(for offset in $(seq 0 "$(tail -n 1 <<<"$offsets")"); do
		[[ ! -e query/kprobe/schedule+$offset ]] || echo "$offset"
	done)" "$offsets"
	same "$(probes "query/kprobe/0x$start %none")" schedule+0
	senseless schedule+9999 'has only'
}

@test "json traces an offset back through its inlined callers" {
	local place
	place=$(probes func/cpu_rq/line/2/kprobe,%none)
	same "$(jq -r '.sites[0].positions[].function' "query/json/$(probes func/update_rq_clock/kprobe,%none)" | xargs)" \
		'update_rq_clock schedule'
	jq -e '.sites[0].positions[0].file | endswith("sched.c")' "query/json/$place"
	jq -e '.sites | length == 1' query/json/schedule+0x0
}

@test "arguments are as in perf" {
	same "$(fields 'query/kprobe/account $params')" 'rq=%di:x64 name=%si:x64'
	same "$(fields 'query/kprobe/account c=rq->clock:x64 rq->load[1] name:string %ax')" \
		'c=+0(%di):x64 rq_load_1=+12(%di):s32 name=+0(%si):string ax=%ax:x64'
	same "$(fields 'query/kprobe/account name:string@user rq->clock@user')" \
		'name=+0(%si):ustring rq_clock=+u0(%di):u64'
	same "$(fields 'query/kprobe/schedule%return $retval')" 'ret=$retval:s32'
}

@test "a backslash makes a special character plain" {
	same "$(probes 'query/kprobe/versioned\@V1 %none' | wc -l)" 1
}

@test "spaces, a tab and a trailing CR change nothing" {
	cmp $'query/kprobe/  schedule:12 \t cpu \r' 'query/kprobe/schedule:12 cpu'
}

@test "query/source lists ranges" {
	same "$(numbers schedule:5-7)" '5 6 7'
	same "$(numbers schedule:5+2)" '5 6'
	same "$(numbers sched.c:2-4)" '2 3 4'
	cmp query/source/schedule func/schedule/source
	[[ ! -e query/source/schedul:5-7 ]]
	contains "$(<query/why/schedul:5-7)" "did you mean 'schedule'"
}

@test "a query that makes no sense is explained" {
	senseless schedul "did you mean 'schedule'"
	senseless schedule:2%return 'only one of'
	senseless schedule: "schedule:<HERE>"
	senseless shed.c:10 "did you mean 'sched.c'"
	senseless 'schedule $retval' 'only a return point'
}

@test "all/kprobe is a cache that grep can search" {
	contains "$(head -n 1 all/kprobe)" "release $(<release) build-id $(<build-id)"
	same "$(grep 'probe/account ' all/kprobe)" "$(<func/account/kprobe)"
	run -1 grep cpu_rq all/kprobe
}

@test "a system call's name leads to the function that has its arguments" {
	local image=$BATS_TEST_TMPDIR/image
	printf '%s\n' 'volatile long sink;' \
		'static inline long __do_sys_kill(int pid, int sig) { return sink = pid * sig; }' \
		'long __x64_sys_kill(const long *regs) { return __do_sys_kill(regs[0], regs[1]); }' \
		'long __x64_sys_fork(const long *regs) { return ++sink; }' >"$image.c"
	build_kernel "$image" x86_64 "$image.c"
	run -0 "$PROBEFS" --cat "$image" func/{sys_,}kill/kprobe query/kprobe/{sys_,}kill
	same "$(grep -c ' __x64_sys_kill+[0-9]* pid=.* sig=' <<<"$output")" 4
	run -0 "$PROBEFS" --cat "$image" func/{sys_,}fork/kprobe
	same "$(grep -c ' __x64_sys_fork+' <<<"$output")" 2
}
