#!/usr/bin/env bats
# path/ points, and --explain on made-up events of them. tests/boot/paths.bats has real ones.

load ../lib/helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O2 -g -pthread -o failing "$FIXTURES/program/failing.c"
	build_kernel vmlinux x86_64 sample.c
	export PROGRAM=$PWD/failing KERNEL=$PWD/vmlinux
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { unmount_tree; }

# random_events SEED COUNT: of the definitions on standard input, in any order and with any values.
random_events() {
	awk -v seed="$1" -v count="$2" '
	NF { definitions[total++] = $0 }
	END {
		srand(seed)
		split("0x0 0x1 0x246 0xffffffea 0xffffffffffffffea 0x7000 0x6ff0", values, " ")
		while (count--) {
			fields = split(definitions[int(rand() * total)], word, " ")
			sub(/.*\//, "", word[1])
			gsub(/[^0-9]|:.*/, "", word[3])
			line = " a-" int(1 + rand() * 3) " [000] ..... 1.000000: " word[1] ": (0x1000) at=" word[3]
			for (i = 4; i <= fields; i++)
				line = line " " substr(word[i], 1, 2) values[1 + int(rand() * 7)]
			print line
		}
	}'
}

@test "a path has an entry, a return, and fewer probes between than the function has blocks" {
	local definitions blocks
	definitions=$("$PROBEFS" --cat "$PROGRAM" func/hoisted/path/uprobe)
	blocks=$("$(dirname "$PROBEFS")/tests/tools/flow" "$PROGRAM" hoisted | wc -l)
	same "$(grep -c '^r' <<<"$definitions")" 1
	same "$(grep -c '^p.* at=\\0:' <<<"$definitions")" 1
	(($(grep -c '^p' <<<"$definitions") * 10 <= blocks * 6))
	same "$("$PROBEFS" --cat "$PROGRAM" query/uprobe/hoisted%path)" "$definitions"
}

@test "an inlined function has the probes of the function that it is in" {
	same "$("$PROBEFS" --cat "$PROGRAM" func/check/path/uprobe | sed s/check__/make__/)" \
		"$("$PROBEFS" --cat "$PROGRAM" func/make/path/uprobe)"
}

@test "json names the kind of a path's request" {
	same "$("$PROBEFS" --cat "$PROGRAM" func/hoisted/path/json | jq -r .request.kind)" path
}

@test "a path takes no list of values" {
	run -1 "$PROBEFS" --cat "$PROGRAM" func/hoisted/path/uprobe,first
	contains "$output" 'record lines/ beside it'
}

@test "before Linux 5.4, each probe's event has its number" {
	run -0 "$PROBEFS" -o kernel=4.19 --cat "$PROGRAM" func/hoisted/path/uprobe
	[[ $output != *' at='* ]]
	same "$(cut -d ' ' -f 1 <<<"$output" | sort -u | wc -l)" ${#lines[@]}
}

@test "events in any order give whole objects, and gaps" {
	"$PROBEFS" --cat "$PROGRAM" func/{hoisted,chosen,check,make,pass_on,descend,main}/path/uprobe |
		random_events 1 20000 >trace
	"$PROBEFS" --explain --json "$PROGRAM" trace >told
	same "$(jq -r .kind told | sort -u | xargs)" 'call gap'
	"$PROBEFS" --explain "$PROGRAM" trace | grep -q '\.\.\. gap: '
}

@test "a kernel's path is explained from its entry and its return" {
	local entry return
	read -r entry return < <("$PROBEFS" --cat "$KERNEL" func/vfs_read/path/json |
		jq -r '[.sites[0, 1].event] | join(" ")')
	printf ' cat-7 [000] ..... 1.%s\n' "000000: $entry: (0x10) at=0 a=0x7000 b=0x1 c=0x2 d=0x2a" \
		"000041: $return: (0x20 <- 0x10) at=1 a=0x7008 b=0xfffffffffffffff7" >trace
	same "$("$PROBEFS" --explain --json "$KERNEL" trace | jq -c 'select(.inlined == false) |
		[.pid, .function, .arguments.count, .result, .error, .duration]')" \
		'[7,"vfs_read",42,-9,"EBADF",41000]'
}

@test "apply why names what is wrong with a question" {
	mount_tree "$KERNEL"
	run -2 "$MNT/apply" why
	contains "$output" 'needs a COMMAND'
	run -2 "$MNT/apply" why --errno ESPOON -- true
	contains "$output" "not 'ESPOON'"
	run -2 "$MNT/apply" why --in vfs_raed -- true
	contains "$output" "did you mean 'vfs_read'"
}

# casebook STATUS SAID CALL...: one run, in which each CALL is "NUMBER RESULT [FILE]".
casebook() {
	local number result file
	printf '%s\n' '#casebook 1' '#runs 1' '#word cat' '#run' "#status $1" "#said $2" '#trace'
	shift 2
	for call; do
		read -r number result file <<<"$call"
		printf ' cat-7 [000] ..... 1.000000: %s\n' "sys_enter: NR $number (0, 0, 0)" \
			${file:+"why_file_name: (path_init+0x0/0x9) name=\"$file\""} "sys_exit: NR $number = $result"
	done
}

@test "the failure that mattered is the one that the command speaks of" {
	casebook 1 'cat: /secret: No such file or directory' '257 -2 /etc/ld.so.preload' '257 -2 /secret' \
		'257 -2 /usr/share/locale/en/libc.mo' '16 -25' >book
	run -1 "$PROBEFS" --why "$KERNEL" book
	contains "$output" '("/secret") = -ENOENT'
	casebook 1 'no luck' '165 -22' '16 -25' >book
	run -1 "$PROBEFS" --why "$KERNEL" book
	contains "$output" 'the call that failed is system call 165() = -EINVAL'
	casebook 2 'RTNETLINK answers: Operation not supported' '257 -2 /etc/iproute2/group' >book
	run -1 "$PROBEFS" --why "$KERNEL" book
	contains "$output" 'no failed system call explains'
}
