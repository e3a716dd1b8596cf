#!/usr/bin/env bats
# --explain on oopses and stacks that are made up. tests/boot/backtraces.bats has real ones.

load ../lib/helpers
load ../lib/traces

SOURCE=$FIXTURES/explain.c

setup_file() {
	export KERNEL=$BATS_FILE_TMPDIR/x86_64
	local arch
	for arch in x86_64 i386 arm arm64 s390x ppc64le mipsel riscv64; do
		build_kernel "$BATS_FILE_TMPDIR/$arch" "$arch" explain.c
	done
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

line_of() { source_line "$SOURCE" "$1"; }

# frames JQ-LIST [IMAGE]: of each frame that standard input gives, on one line.
frames() { "$PROBEFS" --explain --json "${2:-$KERNEL}" | jq -r "[$1] | map(tostring) | join(\" \")"; }

# The offset in `start` that the call of `submit` returns to, by objdump.
return_offset() {
	local after
	after=$(objdump -d --no-show-raw-insn --disassemble=start "$KERNEL" |
		awk 'found { print $1; exit } /call.*<submit>/ { found = 1 }')
	echo $((0x${after%:} - 0x$(address "$KERNEL" start 0)))
}

# dump ARCH PC: its registers, where the first argument is 42 and all others are 7.
dump() {
	local w=0000000000000007 a=000000000000002a h=00000007 b=0000002a
	case $1 in
	x86_64) printf '%s\n' "RIP: 0010:$2" "RSP: 0018:$w EFLAGS: 00000246" "RDX: $w RSI: $w RDI: $a" ;;
	i386) printf '%s\n' "EIP: $2" "EAX: $b EBX: $h ECX: $h EDX: $h" ;;
	arm) printf '%s\n' "PC is at $2" "LR is at 0x7" "r3 : $h  r2 : $h  r1 : $h  r0 : $b" ;;
	arm64) printf '%s\n' "pc : $2" "sp : $w" "x2 : $w x1 : $w x0 : $a" ;;
	s390x) printf '%s\n' "Krnl PSW : $w $w ($2)" "Krnl GPRS: $w $w $a $w" "           $w $w $w $w" ;;
	ppc64le) printf '%s\n' "GPR00: $w $w $w $a " "GPR04: $w $w $w $w " "NIP [$w] $2" ;;
	mipsel) printf '%s\n' "\$ 0   : $h $h $h $h" "\$ 4   : $b $h $h $h" "epc   : $h $2" ;;
	riscv64) printf '%s\n' "epc : $2" "epc : $w ra : $w sp : $w" " s1 : $w a0 : $a a1 : $w" ;;
	esac
}

@test "a return address means the call before it, with the frames that were inlined" {
	echo "[<0>] $(printed "$KERNEL" start "$(return_offset)")" >stack
	same "$(frames '.kind, .function, .line, .inlined, .doubtful' <stack)" \
		"frame forward $(line_of '/* inner call') true false
frame start $(line_of '/* outer call') false false"
	run -0 "$PROBEFS" --explain "$KERNEL" stack
	same "${lines[0]}" "$(<stack)"
	contains "${lines[1]}" 'forward (inlined)  | int status = submit(amount);'
	contains "${lines[3]}" 'probe: func/forward/line/2/kprobe'
}

@test "a pc means its own instruction, and the probes that are named exist" {
	dump x86_64 "$(printed "$KERNEL" start "$(return_offset)")" >oops
	same "$(frames '.role, .line' <oops | head -n 1)" \
		"pc $(addr2line -e "$KERNEL" "$(address "$KERNEL" start "$(return_offset)")" | sed 's/.*://; s/ .*//')"
	[[ $(frames .line <oops | head -n 1) != "$(line_of '/* inner call')" ]]
	# shellcheck disable=SC2046
	contains "$("$PROBEFS" --cat "$KERNEL" $(frames '.probes[]' <oops))" " start+$(return_offset)"
}

@test "each architecture's registers give the variables at its pc" {
	local arch image
	for arch in x86_64 i386 arm arm64 s390x ppc64le mipsel riscv64; do
		image=$BATS_FILE_TMPDIR/$arch
		same "$arch $({ echo 'CPU: 0 PID: 77 Comm: a Not tainted 6.1.0-fixture #1' &&
			dump "$arch" "$(printed "$image" submit 0)"; } | sed 's/^/[    1.500000] /' |
			frames '.pid, .function, .values' "$image")" "$arch 77 submit {\"amount\":42}"
	done
}

@test "registers that are cut, mixed or a program's give no variables" {
	local pc
	pc=$(printed "$KERNEL" submit 0)
	same "$(dump x86_64 "$pc" | sed '$s/.$//' | frames .values)" '{}'
	same "$(dump x86_64 "$pc" | sed '$p' | frames .values)" '{}'
	same "$({ echo "RIP: 0010:$pc" && dump x86_64 "$pc"; } | frames .values | xargs)" '{} {}'
	same "$({ echo "RIP: 0010:$pc" && dump x86_64 0x401000; } | frames .values)" '{}'
}

@test "a doubtful frame says so, and names no probe" {
	same "$(echo " ? $(printed "$KERNEL" submit 0)" | frames '.function, .doubtful, .probes')" 'submit true []'
}

@test "one size or the release shows that a whole report is from another build" {
	local good
	good=" $(printed "$KERNEL" submit 0)"
	same "$(printf '%s\n' "$good" ' start+0x4/0x7770' | frames .line | xargs)" 'null null'
	run -0 frames .problem <<<$'CPU: 0 PID: 1 Comm: a Tainted: G W 6.2.0 #1\n'"$good"
	contains "$output" 'it is from Linux 6.2.0, and the image is 6.1.0-fixture'
	contains "${lines[-1]}" 'another build'
	# The log goes on with a boot of the right kernel.
	same "$(printf '%s\n' ' start+0x4/0x7770' 'Linux version 6.1.0-fixture (a) #1' "$good" |
		frames .function | xargs)" 'null submit'
}

@test "a trigger's stack has its task, and lines only with offsets" {
	local head='   cat-212   [001] .....  1.5: <stack trace>' offset
	offset=$(return_offset)
	run -0 frames '.pid, .function, .line' <<<"$head"$'\n => start'
	contains "$output" options/sym-offset
	same "${lines[-1]}" '212 start null'
	same "$(frames '.pid, .function' <<<"${head/<*/kernel_stack:   => start}")" '212 start'
	same "$(frames .line <<<"=> start ($(address "$KERNEL" start $((offset + 0x1e00000))))" | xargs)" \
		"$(line_of '/* inner call') $(line_of '/* outer call')"
}
