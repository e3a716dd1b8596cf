# ---- Finding the tree ---------------------------------------------------------------------------
#
# $tree is one kernel's tree. In a folder of kernels, $kernels, it is the one with the target's
# build id, which is asked for only when a name has to be looked up.

is_tree() { [ -f "$1/build-id" ] && [ -f "$1/arch" ]; }
holds_kernels() { [ -d "$1/by-id" ] && [ ! -f "$1/build-id" ]; }

# Prints the root of the tree, or of the folder of kernels, that the file $1 lies in.
tree_above() (
	case $1 in */*) CDPATH='' cd -P -- "${1%/*}/" 2>/dev/null ;; *) cd -P . ;; esac || exit
	until is_tree . || { holds_kernels . && [ -f apply ]; }; do
		[ "$PWD" != / ] && cd -P .. || exit
	done
	printf '%s\n' "$PWD"
)

find_tree() {
	if [ -z "$tree" ]; then
		tree=$(tree_above "$0" || tree_above ./)
	elif ! is_tree "$tree" && ! holds_kernels "$tree"; then
		[ ! -f "$tree/why" ] || die "$tree cannot be used:$newline$(sed 's/^/  /' "$tree/why")"
		die "$tree is not a probefs tree: mount one there first"
	fi
	[ -z "$tree" ] || ! holds_kernels "$tree" || { kernels=$tree tree=''; }
}

# Sets $tree_id. With -o follow, it may change at any moment.
read_tree_id() {
	tree_id=''
	[ -z "$tree" ] || [ -n "$kernels" ] || read -r tree_id <"$tree/build-id" || :
} 2>/dev/null

pass_on_staleness() {
	[ -n "$tree" ] && [ -f "$tree/why" ] || return 0
	sed -n '/: has changed since it was opened, /s/^/apply: warning: /p' "$tree/why" >&2
}

print_target_id() {
	[ -n "$host" ] || { read_build_id "$root/sys/kernel/notes"; return; }
	quote "$root/sys/kernel/notes"
	notes=$(printf '%s\n' "od -v -b $quoted; :" | ${PROBEFS_SSH:-ssh} "$host" sh) || return
	printf '%s\n' "$notes" | find_build_id
}

# Sets $tree from a folder of kernels, if that has the target's.
choose_kernel() {
	[ -n "$kernels" ] && [ -z "$target_id" ] || return 0
	target_id=$(print_target_id) || exit
	target_id=${target_id:--}
	! is_tree "$kernels/by-id/$target_id" || tree=$kernels/by-id/$target_id
}

require_kernel() {
	choose_kernel
	[ -n "$kernels" ] && [ -z "$tree" ] || return 0
	[ "$target_id" != - ] || die "cannot read a build id from ${host:+$host:}$root/sys/kernel/notes:" \
		"name the kernel with --tree $kernels/by-id/ID"
	why=$kernels/by-id/$target_id/why
	[ ! -f "$why" ] || die "${why%/why} cannot be used:$newline$(sed 's/^/  /' "$why")"
	die "${host:-this machine} runs the kernel with build id $target_id, which $kernels/by-id" \
		"lacks: put its image into the directory that is mounted there"
}
