#!/usr/bin/env bats
# --explain on what real kernels print: one boot for each.

load ../lib/helpers
load ../lib/guest

setup_file() {
	local kernel image part
	cd "$BATS_FILE_TMPDIR" || return
	for kernel in $(chosen_kernels); do
		image=$("$LIB/kernel" "$kernel")/vmlinux
		mkdir "$kernel"
		"$PROBEFS" --cat "$image" func/vfs_rmdir/{,return/}kprobe >"$kernel/probes"
		boot_checks "$kernel" "$kernel" "$BATS_TEST_DIRNAME/guest/backtraces.sh" "$kernel"
		for part in trace stack warning; do
			sed -n "/^== $part/,/^== /p" "$kernel.log" |
				"$PROBEFS" --explain --json "$image" >"$kernel.$part"
		done
	done
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

@test "a return has its errno and its caller, and a trigger's stack has the probed function" {
	local kernel
	for kernel in $(chosen_kernels); do
		same "$kernel $(jq -r 'select(.returns_to) | "\(.readable.ret) \(.returns_to.function)"' "$kernel.trace")" \
			"$kernel -ENOTEMPTY do_rmdir"
		jq -es 'any(.kind == "frame" and .function == "vfs_rmdir" and .line)' "$kernel.trace" ||
			fail "$kernel: no frame of vfs_rmdir in:" "$(<"$kernel.trace")"
	done
}

@test "each frame of a stack is on the line that llvm-addr2line gives to its call" {
	local kernel image symbol offset line count
	need llvm-addr2line-19
	for kernel in $(chosen_kernels); do
		image=$("$LIB/kernel" "$kernel")/vmlinux count=0
		nm "$image" >symbols
		while read -r symbol offset line; do
			same "$kernel $symbol $line" "$kernel $symbol $(llvm-addr2line-19 -e "$image" \
				"$(printf '%x' $((0x$(sed -n "s/ . $symbol\$//p" symbols) + offset - 1)))" |
				sed 's/.*://; s/ .*//')"
			count=$((count + 1))
		done < <(jq -rs 'map(select(.role == "stack" and (.doubtful | not) and
				(.symbol // "" | test("^(vfs|ksys|seq|proc|memdup|bitmap)_")))) |
			group_by([.symbol, .offset])[][0] | "\(.symbol) \(.offset) \(.line)"' "$kernel".{stack,warning})
		((count >= 3)) || fail "$kernel: only $count frames"
	done
}

@test "a warning is on the line that it names, and its registers hold the order of the block" {
	local kernel named page_bits
	for kernel in $(chosen_kernels); do
		named=$(sed -En 's/.*WARNING: .*mm\/page_alloc.c:([0-9]+) .*/\1/p' "$kernel.log")
		jq -es --argjson line "$named" 'any(.file == "mm/page_alloc.c" and .line == $line and .role != "mention")' \
			"$kernel.warning" || fail "$kernel: no frame on line $named in:" "$(<"$kernel.warning")"
		# Some architectures warn by a call, and dump no registers.
		grep -q '"role":"pc"' "$kernel.warning" || continue
		page_bits=12
		! grep -q '^CONFIG_.*64K_PAGES=y' "$("$LIB/kernel" "$kernel")/config" || page_bits=16
		same "$kernel $(jq 'select(.role == "pc").values.order // empty' "$kernel.warning")" \
			"$kernel $((26 - page_bits))"
	done
}
