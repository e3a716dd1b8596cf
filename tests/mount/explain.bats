#!/usr/bin/env bats
# --explain on events. tests/unit/trace_line_test.c has the layouts of their lines.

load ../lib/helpers
load ../lib/traces

SOURCE=$FIXTURES/explain.c
CONTEXT='             cat-212     [001] .....    12.345678:'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_kernel vmlinux x86_64 explain.c
	mkdir modules
	gcc -O2 -g -fno-pic -ffreestanding -nostdlib -r -Wl,--build-id '-DNAME="tiny"' \
		-o modules/tiny.ko "$FIXTURES/module/tiny.c"
	export KERNEL=$PWD/vmlinux MODULES=$PWD/modules
}

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() { unmount_tree; }

tree() { "$PROBEFS" -o "modules=$MODULES" --cat "$KERNEL" "$@"; }
explain() { "$PROBEFS" -o "modules=$MODULES" --explain "$KERNEL" "$@"; }
line_of() { source_line "$SOURCE" "$1"; }

# members JQ-LIST: of each object that standard input gives, on one line.
members() { explain --json | jq -r "[$1] | map(tostring) | join(\" \")"; }

# events PATH [FIELDS]: an event of each of its probes. Without FIELDS, each value is 1.
events() {
	local name place fields symbol at
	tree "$1" | while read -r name place fields; do
		symbol=${place%+*} symbol=${symbol#*:}
		if [[ $name == r* ]]; then
			at="$(printed "$KERNEL" restart 1) <- $symbol"
		elif [[ $place == *:* ]]; then
			at="$(printed "$MODULES/tiny.ko" "$symbol" "${place#*+}") [tiny]"
		else
			at=$(printed "$KERNEL" "$symbol" "${place#*+}")
		fi
		echo "$CONTEXT ${name#*/}: ($at) ${2-$(sed -E 's/=[^ ]+/=1/g' <<<"$fields")}"
	done
}

@test "an entry has its line, its text and readable values" {
	events func/start/kprobe 'device=0x0 wanted=1 amount=-5' >trace
	[[ $(explain trace) == "cat-212 [1] 12.345678  "*"explain.c:$(line_of 'int start')  start  device=NULL wanted=BUSY amount=-5  | noinline int start("* ]]
	same "$(members '.kind, .task, .pid, .cpu, .nanoseconds, .function, .values' <trace)" \
		'event cat 212 1 12345678000 start {"device":0,"wanted":1,"amount":-5}'
}

@test "a return has its result" {
	same "$(events func/submit/return/kprobe ret=-22 | members '.line, .values.ret, .readable.ret, .returns_to.function')" \
		"$(line_of 'int submit') -22 -EINVAL restart"
}

@test "each event of lines/ has its own line, though several share an address" {
	local first expected
	first=$(line_of 'int start')
	expected=$(tree func/start/lines/kprobe | sed -E 's/.*start_L([0-9]+).*/\1/' |
		while read -r line; do echo $((first + line)); done)
	[[ $(tree func/start/lines/kprobe | cut -d' ' -f2 | uniq -d) ]]
	same "$(events func/start/lines/kprobe | members .line)" "$expected"
}

@test "other plain points need no definitions either" {
	local file long=a_function_whose_name_is_so_long_that_its_events_lose_their_lines
	file=$(tree func/start/json | jq -r '.sites[0].positions[0].file')
	same "$(events "file/$file/line/$(line_of '/* first')/kprobe" | members '.line, .readable.wanted')" \
		"$(line_of '/* first') BUSY"
	same "$(events "func/$long/lines/kprobe" | members .line | sort -n | xargs)" \
		"$(seq "$(line_of "$long")" "$(($(line_of '/* far') + 1))" | xargs)"
	same "$(events func/forward/line/4/kprobe | members '.function, .line, .inlined_in[0].line' | uniq)" \
		"forward $(line_of '/* after the inner') $(line_of '/* outer call')"
	same "$(events module/tiny/func/tiny_first/kprobe | members '.module, .function')" 'tiny tiny_first'
	same "$(events module/tiny/func/tiny_first/return/kprobe | members '.module, .function')" 'tiny tiny_first'
}

@test "arguments of the user's own are readable only with their point" {
	local path
	for path in func/start/line/2/kprobe,s=device.state 'query/kprobe/mine=start:2 s=device->state'; do
		events "$path" >trace
		same "$(members .readable.s <trace)" 1
		same "$({ echo "# point $path" && tree "$path" && cat trace; } | members '.line, .readable.s')" \
			"$(line_of '/* first') BUSY"
	done
	# The name is ours, and the field is not.
	same "$(events func/start/kprobe wanted=1 | members '.function, .readable.wanted')" 'start 1'
}

@test "bare addresses are found wherever the kernel was loaded" {
	local moved
	moved=$(address "$KERNEL" submit 0x1e00000)
	same "$(members '.function, .returns_to.function' <<-END
		cat-212 [001] 1.5: submit:          ($moved) amount=1
		cat-212 [001] 1.5: submit__return:  ($moved <- $(address "$KERNEL" restart 0x1e00001)) ret=0
	END
	)" $'submit null\nsubmit restart'
	same "$(printf 'p:my/own submit+0\ncat-212 [001] 1.5: own: (%s)\n' "$moved" | members .function)" submit
	same "$(events module/tiny/func/tiny_count/line/2/kprobe | sed 's/(.*)/(ffffffffc0001234)/' | members .function | uniq)" tiny_count
}

@test "a program's events are found wherever it was loaded" {
	gcc -O2 -g -fpie -pie -o program "$FIXTURES/program/main.c"
	echo "$CONTEXT sell: (0x$(address program sell 0x55aa00000000)) price=1 count=2" >trace
	same "$("$PROBEFS" --explain --json program trace | jq -r '"\(.function) \(.line)"')" \
		"sell $(source_line "$FIXTURES/program/main.c" ' sell(')"
}

@test "another build gets no lines" {
	events func/start/kprobe >good
	sed -E 's|/0x[0-9a-f]+|/0x7770|' good | cat - good >size
	echo '# build-id 0123abcd' | cat - good >id
	run -0 --separate-stderr explain --json size id good
	same "$(jq .line <<<"$output" | xargs)" "null null null $(line_of 'int start')"
	contains "$(jq -r .problem <<<"$output" | head -n 3 | grep -c 'another build')" 3
	# shellcheck disable=SC2154
	contains "$stderr" 'start has 0x7770 bytes there'
	contains "$stderr" 'its build id is 0123abcd'
}

@test "losses and cut events are gaps" {
	events func/start/kprobe >good
	{ cat good && echo 'CPU:1 [LOST 3 EVENTS]' && cut -c 1-70 good && sed 's/ amount=1//' good; } >trace
	same "$(members .kind <trace | xargs)" 'event gap gap gap'
	contains "$(explain trace)" '-- gap: CPU 1 lost 3 events'
	# Nothing has shown how many fields this has, so its last may have lost digits.
	same "$(events func/start/kprobe 'device=0x8 wanted=1' | tee short | members '.kind, .values')" \
		$'event {"device":8}\ngap null'
	same "$(echo 'p:probe/start start device=%di wanted=%si' | cat - short | members .values)" \
		'{"device":8,"wanted":1}'
}

@test "what a terminal or an editor adds does no harm" {
	events func/start/lines/kprobe >trace
	{
		printf '\xef\xbb\xbf'
		sed -e 's/^/[08:51:56.123] \x1b[1;32m/; s/$/\x1b[0m\r\n\x00\x00login: \r/' trace
		head -c 300000 /dev/zero | tr '\0' x
	} >noisy
	same "$(explain --json noisy)" "$(explain --json trace)"
	same "$(explain noisy | tail -n 1 | wc -c)" 300001
	same "$(tr '\n' '\r' <trace | explain --json)" "$(explain --json trace)"
	iconv -t UTF-16 trace >wide
	refused 'wide: is UTF-16' --explain "$KERNEL" wide
	gzip trace
	refused 'pipe it through zcat' --explain "$KERNEL" trace.gz
	refused 'absent: No such file' --explain "$KERNEL" absent
	refused '--json goes with --explain' --json --ls "$KERNEL"
}

@test "strings stay text" {
	local path=func/start/kprobe,n=device.name:string,amount name=$'a" x=1 y="\nb\a\xff'
	{ echo "# point $path" && events "$path" "n=\"$name\" amount=2" && printf 'other\a\n'; } >trace
	same "$(explain --json trace | jq -ac .values)" '{"n":"a\" x=1 y=\"\nb\u0007\u00ff","amount":2}'
	contains "$(explain trace)" 'n="a" x=1 y="\x0ab\x07\xff" amount=2'
	same "$(explain trace | tail -n 1)" 'other\x07'
}

@test "events and stacks come out while the input is still open" {
	local line
	mkfifo in out
	explain <in >out 3>&- &
	exec {writer}>in {reader}<out
	events func/submit/kprobe >&"$writer"
	read -r -t 60 -u "$reader" line
	contains "$line" ' submit '
	echo "[<0>] $(printed "$KERNEL" submit 0)" >&"$writer"
	read -r -t 60 -u "$reader" && read -r -t 60 -u "$reader" line
	contains "$line" explain.c:
	exec {writer}>&-
	wait $!
}

@test "a mounted tree stands for its image and options" {
	cp "$KERNEL" $'odd,\nname'
	cp -r "$MODULES" 'my\modules'
	mount_tree $'odd,\nname' 'modules=my\\modules'
	events module/tiny/func/tiny_first/kprobe >trace
	same "$(cd / && "$PROBEFS" --explain --json "$MNT" <"$OLDPWD/trace" | jq -r .function)" tiny_first
	mkdir none
	contains "$("$PROBEFS" -o modules=none --explain "$MNT" trace)" 'the module tiny is not at hand'
	mkdir copy
	cp "$MNT/mount-options" copy
	echo 0123 >copy/build-id
	refused 'is no longer the image of the tree copy' --explain copy trace
}

@test "callers is calls the other way round" {
	same "$(tree func/submit/callers)" $'2\tforward\tcalled'
	same "$(tree func/forward/callers)" $'3\tstart\tinlined'
	same "$(tree func/start/callers)" $'2\trestart\tcalled'
	same "$(tree func/restart/callers)" ''
}

@test "a query takes an address as a backtrace has it" {
	local own other
	own=$(printed "$KERNEL" start 0) other=$(printed "$MODULES/tiny.ko" tiny_first 0)
	same "$(tree "query/kprobe/${own/\//%2F}")" "$(tree query/kprobe/start+0)"
	same "$(tree "query/kprobe/${other/\//%2F} [tiny] amount")" "$(tree 'module/tiny/query/kprobe/tiny_first+0 amount')"
	run ! tree query/kprobe/start+0 query/kprobe/start+0x0%2F0x7770
	contains "$output" 'this is from another build: start has 0x7770 bytes there'
}
