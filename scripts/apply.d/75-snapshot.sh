# ---- Snapshots ---------------------------------------------------------------------------------
#
# What the running kernel says of itself, as one file for probefs. docs/inputs.md has the format.

# print_part NAME FILE...: the first FILE that can be read. /proc and /sys state no true sizes.
print_part() {
	part=$1
	shift
	for file; do
		cat "$file" >"$work/part" 2>"$work/error" && break
		! grep -q 'No space' "$work/error" || die "$work is full: set TMPDIR to a roomier directory"
		file=''
	done
	[ -n "$file" ] || return 1
	echo "$part $(($(wc -c <"$work/part")))"
	cat "$work/part"
}

print_blacklist() (
	debugfs=$root/sys/kernel/debug
	if [ -z "$root" ] && [ ! -d "$debugfs/kprobes" ] && ! grep -q " $debugfs " /proc/mounts; then
		mount -t debugfs debugfs "$debugfs" 2>/dev/null && trap 'umount "$debugfs"' EXIT
	fi
	print_part blacklist "$debugfs/kprobes/blacklist"
)

print_parts() {
	echo 'probefs snapshot 1'
	uname -m >"$work/machine"
	print_part machine "$root/proc/sys/kernel/arch" "$work/machine"
	print_part version "$root/proc/version"
	print_part kallsyms "$root/proc/kallsyms"
	print_part notes "$root/sys/kernel/notes" || say 'warning: the kernel shows no build id'
	print_part config "$root/proc/config.gz" "$root/boot/config-$(uname -r)"
	print_part btf "$root/sys/kernel/btf/vmlinux"
	print_blacklist || say 'warning: the kprobe blacklist cannot be read without debugfs'
	if tracefs=$(find_tracefs && echo "$tracefs"); then
		print_part readme "$tracefs/README"
		print_part traceable "$tracefs/available_filter_functions"
	fi
	cut -d ' ' -f 1 "$root/proc/modules" 2>/dev/null | while read -r module; do
		print_part "notes:$module" "$root/sys/module/$module/notes/.note.gnu.build-id" /dev/null
		print_part "btf:$module" "$root/sys/kernel/btf/$module" || :
	done || exit 1
	echo 'end 0'
	: >"$work/whole"
}

print_snapshot() {
	[ -r "$root/proc/kallsyms" ] ||
		die "cannot read $root/proc/kallsyms: is /proc mounted, and the kernel built with CONFIG_KALLSYMS?"
	grep -q '^0*[1-9a-f]' "$root/proc/kallsyms" ||
		die "/proc/kallsyms hides its addresses: run this as root, with kernel.kptr_restrict below 2"
	if command -v gzip >/dev/null; then print_parts | gzip -1; else print_parts; fi &&
		[ -f "$work/whole" ]
}

print_remote_snapshot() {
	[ "$(tail -n 1 "$0" 2>/dev/null)" = 'main "$@"' ] ||
		die "--ssh sends this script's own file: run it by its path"
	{
		sed '$d' "$0"
		quote "$root"
		printf '%s\n' "{ root=$quoted; make_work_folder; print_snapshot </dev/null; }"
	} | ${PROBEFS_SSH:-ssh} "$host" sh
}

# A file that is there already is kept until the new one is whole.
take_snapshot() {
	output=${whats%"$newline"}
	case $output in *"$newline"*) misuse 'snapshot takes one FILE to write, or -' ;; esac
	[ "$output" != - ] || [ ! -t 1 ] || misuse 'a snapshot is binary: give a FILE, or redirect it'
	if [ -n "$host" ]; then print_remote_snapshot; else print_snapshot; fi >"$work/snapshot" ||
		die 'no snapshot was made'
	if [ "$output" = - ]; then cat; else cat >"$output"; fi <"$work/snapshot" ||
		die "cannot write $output"
	exit
}
