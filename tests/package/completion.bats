#!/usr/bin/env bats
# The bash completions, and that they and the man pages know every option that --help names.

load ../lib/helpers

LIBRARY=/usr/share/bash-completion/bash_completion

setup_file() {
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" arm64 sample.c
	mkdir "$BATS_FILE_TMPDIR/bin"
	ln -s "$PROBEFS" "$BATS_FILE_TMPDIR/bin/probefs"
	ln -s "$ROOT/scripts/apply" "$BATS_FILE_TMPDIR/bin/probefs-apply"
	ln -s "$ROOT/scripts/export-nfs" "$BATS_FILE_TMPDIR/bin/probefs-export-nfs"
}

setup() {
	[[ -e $LIBRARY ]] || cannot_run "bash-completion is not installed"
	PATH=$BATS_FILE_TMPDIR/bin:$PATH
	cd "$BATS_FILE_TMPDIR" || return
}

# offers WORD...: what the Tab key would, after the last word.
offers() {
	bash -s "$LIBRARY" "$ROOT/packaging/completion/$1" "$@" 2>/dev/null <<'SCRIPT' | sort -u | xargs
source "$1"; source "$2"; shift 2
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
"_${1//-/_}" "$1"
printf '%s\n' "${COMPREPLY[@]}"
SCRIPT
}

@test "probefs completes images, mount points and options" {
	same "$(offers probefs -f vml)" vmlinux
	same "$(offers probefs vmlinux '')" bin
	same "$(offers probefs -o unchecked,no)" unchecked,no_inlines
	same "$(offers probefs -o unchecked,source=b)" bin
}

@test "probefs --cat completes paths in the tree" {
	same "$(offers probefs -o unchecked --cat vmlinux func/vfs_r)" func/vfs_read/
	same "$(offers probefs --cat vmlinux func/vfs_read/return/kp)" func/vfs_read/return/kprobe
}

@test "probefs-apply completes actions and files" {
	same "$(offers probefs-apply tr)" trace
	same "$(offers probefs-apply add --cache vml)" vmlinux
}

@test "each long option of --help is completed, and is in the man page" {
	local command option options
	for command in probefs probefs-apply probefs-export-nfs; do
		options=$("$command" --help | grep -oE -e '--[a-z]+(-[a-z]+)*' | sort -u)
		[[ $options ]]
		for option in $options; do
			[[ " $(offers "$command" x --) " == *" $option "* ]] ||
				fail "$command $option is not completed"
			grep -qE -e " ${option#-}( |\$)" "$ROOT/packaging/man/$command.1" ||
				fail "$command $option is not in its man page"
		done
	done
}
