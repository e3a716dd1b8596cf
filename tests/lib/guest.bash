# The host's side of guest-checks.sh, and ways to furnish a guest. Load after helpers.
# shellcheck shell=bash

# shellcheck source=tests/lib/kernels.bash
source "$LIB/kernels.bash"

# boot_checks LOG KERNEL SCRIPT FOLDER: boots with FOLDER's contents in /.
boot_checks() {
	cp "$LIB/guest-checks.sh" "$4"
	"$LIB/boot" "$2" "$3" "$4"/* >"$BATS_FILE_TMPDIR/$1.log"
}

# passed LOG CHECK
passed() {
	local log=$BATS_FILE_TMPDIR/$1.log
	grep -qx "$2: passed" "$log" || fail "$(grep -a "^$2: " "$log" || cat "$log")"
}

# copy_modules FOLDER KERNEL MODULE...: with what they depend on, for the guest's modprobe.
copy_modules() {
	local folder=$1 root release file
	root=$("$LIB/kernel" "$2")/root
	release=$(basename "$root"/lib/modules/*)
	mkdir -p "$folder/lib/modules/$release"
	[[ -e $root/lib/modules/$release/modules.dep ]] || /sbin/depmod -b "$root" "$release"
	cp "$root/lib/modules/$release"/modules.{dep,alias} "$folder/lib/modules/$release"
	/sbin/modprobe -C /dev/null -d "$root" -S "$release" --show-depends -a "${@:3}" |
		awk '$1 == "insmod" { print $2 }' | sort -u |
		while read -r file; do install -D "$file" "$folder/${file#"$root"}"; done
}

# copy_programs FOLDER PROGRAM...: this machine's programs, as /usr/local/bin/NAME, with their
# libraries. Only an x86_64 guest of an x86_64 machine can run them.
copy_programs() {
	local folder=$1 program library
	shift
	[[ $(uname -m) == x86_64 ]] || cannot_run "the guest runs this machine's programs" || return
	for program; do
		program=$(PATH+=:/usr/sbin command -v "$program")
		install -D "$program" "$folder/usr/local/bin/${program##*/}"
		for library in $(ldd "$program" | grep -o '/[^ ]*'); do
			install -D "$library" "$folder$library"
		done
	done
}

# copy_tree FOLDER PATH...: the root files of the tree at $MNT, and these files and points.
copy_tree() {
	local folder=$1 path
	shift
	for path in apply arch build-id "$@"; do
		if [[ -d $MNT/$path ]]; then
			mkdir -p "$folder/$path"
			find "$MNT/$path" -maxdepth 1 \( -name '[ku]probe' -o -name why \) \
				-exec cp -t "$folder/$path" {} +
		else
			install -D "$MNT/$path" "$folder/$path"
		fi
	done
}
