#!/usr/bin/env bats
# With allow_other, source goes only to those who could read it themselves.

load ../lib/helpers
load ../lib/nfs

SECRET=opensesame
PAGES=(func/guarded/source file/config.inc/source query/source/guarded query/source/config.inc:3)
# Some match and some do not, and nobody may learn which.
PATTERNS=(query/{uprobe,json,why,vars}/'guarded;*opens*' query/{uprobe,why}/'guarded;*wrong*'
	query/uprobe/'config.inc;*opens*')

setup_file() {
	((EUID == 0)) || cannot_run "reading as other users needs root"
	need setpriv setfacl
}

# The folders of bats are closed to others.
setup() {
	OPEN=$(mktemp -d /tmp/probefs-readers.XXXXXX)
	chmod 755 "$OPEN"
	cd "$OPEN" || return
	umask 022
	mkdir -p tree/folder
	printf '%s\n' 'int guarded(volatile int *key)' '{' "*key = 1; /* $SECRET */" 'return *key;' '}' \
		>tree/folder/config.inc
	printf '%s\n' '#include "config.inc"' 'int plain(int n) { return n + 1; }' >tree/folder/main.c
	(cd tree/folder && gcc -O2 -g -shared -nostdlib -o "$OPEN/library" main.c)
	FILE=$OPEN/tree/folder/config.inc
	BATS_TEST_TMPDIR=$OPEN mount_tree library allow_other
}

teardown() {
	stop_export
	cd /
	BATS_TEST_TMPDIR=$OPEN unmount_tree
	rm -rf "$OPEN"
}

# as USER[:GROUP[:MORE]] COMMAND...
as() {
	local user group more
	IFS=: read -r user group more <<<"$1"
	setpriv --reuid "$user" --regid "${group:-$user}" --groups "${more:-$user}" "${@:2}"
}

over_nfs() { nfs-cat "nfs://127.0.0.1/probes/$1?version=4&nfsport=$NFS_PORT&uid=0&gid=0"; }

is_served() {
	local page
	for page in "${PAGES[@]}"; do
		contains "$(as "$1" cat "$MNT/$page")" $SECRET
	done
	contains "$(as "$1" cat "$MNT/${PATTERNS[0]}")" guarded
}

# Root reads first, so that every cache holds the answer.
is_kept_from() {
	local path
	is_served 0
	for path in "${PAGES[@]}" "${PATTERNS[@]}"; do
		cat "$MNT/$path" &>/dev/null || true
		run -1 as "$1" cat "$MNT/$path"
		contains "$output" 'Permission denied'
	done
}

@test "a private file is kept from others, and so is what a pattern would tell of it" {
	local path
	chmod 600 "$FILE"
	run -1 as 1234 cat "$MNT/${PAGES[0]}"
	is_kept_from 1234
	for path in "${PATTERNS[@]}"; do
		run -1 as 1234 stat "$MNT/$path"
		contains "$output" 'Permission denied'
	done
	run -1 as 1234 test -r "$MNT/${PAGES[0]}"
	same "$(stat -c %a "$MNT"/func/{guarded,plain}/source | xargs)" '400 444'
	# Times are otherwise a hash of the text.
	same "$(stat -c %y "$MNT/${PAGES[0]}")" "$(stat -c %y "$MNT/${PAGES[1]}")"
	as 1234 ls -l "$MNT/func/guarded"
	contains "$(as 1234 cat "$MNT/func/guarded/lines/uprobe")" guarded
	contains "$(as 1234 cat "$MNT/func/plain/source")" 'return n + 1'
}

@test "owners, groups, folders on the way and ACLs count, as they are at each open" {
	is_served 1234
	chown 1234:77 "$FILE"
	chmod 640 "$FILE"
	is_served 1234
	is_served 2345:77
	is_served 2345:2345:5,77
	is_kept_from 2345
	chmod 604 "$FILE"
	is_served 2345
	is_kept_from 2345:2345:77
	chmod 644 "$FILE"
	chmod 744 tree
	is_kept_from 1234
	setfacl -m u:1234:x tree
	is_served 1234
	setfacl -m m::r tree
	is_kept_from 1234
	setfacl -b tree
	chmod 755 tree
	setfacl -m u:2345:- "$FILE"
	is_kept_from 2345
	is_served 3456
}

@test "a link, or a swap for a public file, does not pass off a private one" {
	mkdir -m 700 vault
	mv "$FILE" vault
	ln -s "$OPEN/vault/config.inc" "$FILE"
	is_kept_from 1234
	mv vault old
	mkdir vault
	echo harmless >vault/config.inc
	is_served 0
	run -1 as 1234 cat "$MNT/${PAGES[0]}"
	contains "$output" 'Permission denied'
}

@test "nor does export-nfs give it to its clients, whoever they claim to be" {
	need_ganesha
	need nfs-cat
	chmod 600 "$FILE"
	is_served 0
	start_export "$MNT"
	contains "$(over_nfs func/plain/source)" 'return n + 1'
	run ! over_nfs "${PAGES[0]}"
	contains "$output" NFS4ERR_ACCESS
	run ! over_nfs 'query/uprobe/guarded;*opens*'
	contains "$output" NFS4ERR_ACCESS
	run ! over_nfs 'query/uprobe/guarded;*wrong*'
	contains "$output" NFS4ERR_ACCESS
}

@test "root can still export a tree without allow_other, and is told what that gives away" {
	need_ganesha
	need nfs-cat
	BATS_TEST_TMPDIR=$OPEN unmount_tree
	BATS_TEST_TMPDIR=$OPEN mount_tree library
	start_export "$MNT"
	contains "$(over_nfs func/plain/uprobe)" ' n=%'
	contains "$(<"$EXPORT_LOG")" 'clients get any source that root can read'
}
