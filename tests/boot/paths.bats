#!/usr/bin/env bats
# Paths and origins, from traces of a program and of kernels. The program is traced once on each
# kernel, and its trace is then damaged in several ways.

load ../lib/helpers

SOURCE=$FIXTURES/program/failing.c
declare -gA COMPILERS=([x86_64-cloud]=gcc [arm64]=aarch64-linux-gnu-gcc)

record() {
	local folder=$BATS_FILE_TMPDIR/$1
	mkdir "$folder"
	"${COMPILERS[$1]}" -O2 -g -static -pthread -o "$folder/failing" "$SOURCE"
	"$PROBEFS" -o target_path=/failing --cat "$folder/failing" \
		func/{hoisted,chosen,check,pass_on,descend,lend}/path/uprobe func/hoisted/lines/uprobe \
		>"$folder/definitions"
	# shellcheck disable=SC2016
	echo 'cat /definitions >$T/uprobe_events; echo 1 >$T/events/probe/enable
		/failing; cat $T/trace' >"$folder/script"
	QEMU_ARGS='-smp 2' "$LIB/boot" "$1" "$folder"/{script,failing,definitions} >"$folder/trace"
}

setup_file() {
	need jq "${COMPILERS[@]}" qemu-system-x86_64 qemu-system-aarch64
	for kernel in "${!COMPILERS[@]}"; do record "$kernel"; done
}

# explained KERNEL FILTER [SED-SCRIPT]
explained() {
	sed "${3-}" "$BATS_FILE_TMPDIR/$1/trace" |
		"$PROBEFS" --explain --json "$BATS_FILE_TMPDIR/$1/failing" | jq -c "$2" | xargs
}

calls_of() { echo "select(.kind == \"call\" and .function == \"$1\")"; }
line_of() { grep -n "/\* $1 \*/" "$SOURCE" | cut -d : -f 1; }

@test "tells apart three exits that share one hoisted constant" {
	for kernel in "${!COMPILERS[@]}"; do
		same "$(explained "$kernel" "$(calls_of hoisted) | [.result, .origin[].line]")" \
			"[-22,$(line_of first)] [-22,$(line_of second)] [-22,$(line_of third)] [0]"
	done
}

@test "finds the test behind a conditional move" {
	for kernel in "${!COMPILERS[@]}"; do
		same "$(explained "$kernel" "$(calls_of chosen) | [.arguments.value, .origin[].line]")" \
			"[101,$(line_of choice)]"
	done
}

@test "follows an error pointer through a call by pointer, into an inlined function" {
	for kernel in "${!COMPILERS[@]}"; do
		for function in check make pass_on; do
			same "$(explained "$kernel" "$(calls_of $function) | [.result, .origin[].line]")" \
				"[-7,$(line_of inlined)]"
		done
	done
}

@test "follows an error through a variable whose address a callee has had" {
	for kernel in "${!COMPILERS[@]}"; do
		same "$(explained "$kernel" "$(calls_of lend) | [.result, (.origin[] | .line, .callee)]")" \
			"[-11,$(line_of lent),fill] [-9,$(line_of shared),null]"
	done
}

@test "pairs the events of a recursion in two threads" {
	for kernel in "${!COMPILERS[@]}"; do
		same "$(explained "$kernel" "$(calls_of descend) | [.arguments.depth, .complete, .origin[].line]" |
			tr ' ' '\n' | sort | uniq -c | xargs)" "$(seq -f "100 [%g,true,$(line_of bottom)]" 0 5 | xargs)"
	done
}

@test "gives a parameter at lines where no probe could read it, and the way of each test" {
	for kernel in "${!COMPILERS[@]}"; do
		same "$(explained "$kernel" "$(calls_of hoisted) | select(.arguments.third == 8) |
			[.lines[].values.third] | unique")" '[8]'
		same "$(explained "$kernel" "$(calls_of hoisted) | select(.arguments.third == 8) |
			[.lines[] | select(has(\"test\")) | .test][:2]")" '[false,false]'
	done
}

@test "shows a gap, and names no origin, where the kernel says that events were lost" {
	local lose='0,/hoisted__path.* at=0 /{/hoisted__path.* at=0 /a CPU:0 [LOST 3 EVENTS]
		}'
	same "$(explained x86_64-cloud 'select(.kind == "gap") | .kind' "$lose" | cut -d ' ' -f 1)" gap
	same "$(explained x86_64-cloud "$(calls_of hoisted) | [.complete, (.origin | length)]" "$lose")" \
		'[false,0] [true,1] [true,1] [true,0]'
}

@test "never names a wrong origin when any one event is missing" {
	local kernel line truth told
	truth=" [1,0,0,$(line_of first)] [0,1,0,$(line_of second)] [0,0,8,$(line_of third)] "
	for kernel in "${!COMPILERS[@]}"; do
		while read -r line; do
			for told in $(explained "$kernel" "$(calls_of hoisted) | select(.origin != [] and .complete) |
				[.arguments[], .origin[].line]" "/descend/d; ${line}d"); do
				contains "$truth" " $told "
			done
		done < <(grep -n hoisted__path "$BATS_FILE_TMPDIR/$kernel/trace" | cut -d : -f 1)
	done
}

@test "says so when the events are those of another build" {
	gcc -O1 -g -static -pthread -o "$BATS_TEST_TMPDIR/other" "$SOURCE"
	run -0 "$PROBEFS" --explain --json "$BATS_TEST_TMPDIR/other" "$BATS_FILE_TMPDIR/x86_64-cloud/trace"
	contains "$output" "the events of the path of hoisted are not this image's"
	same "$(grep -c '"kind":"call"' <<<"$output")" 0
}

@test "finds the origins of failing system calls in real kernels" {
	need arm-linux-gnueabihf-gcc qemu-system-arm
	"$ROOT/tests/long/origins" --source --every 6 x86_64-cloud arm
}
