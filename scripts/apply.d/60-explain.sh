# ---- Explaining, on the host -------------------------------------------------------------------

# Sets $probefs to the program that serves the tree, since only that knows its probes again.
find_probefs() {
	require_kernel
	[ -n "$tree" ] || die "$1 needs a mounted tree: run the apply that is in it, or give --tree DIR"
	[ -f "$tree/mount-options" ] || die "$1 needs a mounted tree, and $tree is a copy"
	for probefs in "${PROBEFS-}" "$(cat "$tree/program")" probefs; do
		! command -v -- "$probefs" >/dev/null || return 0
	done
	die "$1 runs where probefs is: run it there with --ssh, or record here with trace --save"
}

print_preamble() {
	sed 's/^#id \(.*\) -$/#id \1/; /^#id -/d; /^#filter /d; /^#tracepoint /d
		s/^#id \([^ ]*\) .*\/.*/#id \1/
		s/^#id /# build-id /; s/^#point /# point /' "$work/plan"
}

# Sends all output from here on through --save and --explain, which outlive Ctrl-C to show the last.
divert_output() {
	[ -z "$explain" ] || find_probefs --explain
	print_preamble >"${save:-$work/preamble}" || exit 1
	mkfifo "$work/output" || exit 1
	if [ -z "$explain" ]; then
		tee -a -- "$save" <"$work/output" &
	elif [ -z "$save" ]; then
		cat "$work/preamble" - <"$work/output" | "$probefs" --explain "$tree" &
	else
		{ print_preamble && tee -a -- "$save"; } <"$work/output" | "$probefs" --explain "$tree" &
	fi
	diverter=$!
	exec >"$work/output"
}
