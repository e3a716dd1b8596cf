#!/usr/bin/env bats
# What makes the tree a real filesystem, which an NFS server can export.

load ../lib/helpers

setup_file() {
	export IMAGE=$BATS_FILE_TMPDIR/vmlinux OTHER=$BATS_FILE_TMPDIR/other
	build_kernel "$IMAGE" arm64 sample.c tree/many.c
	build_kernel "$OTHER" x86_64 sample.c tree/many.c
}

teardown() { unmount_tree; }

handles() {
	((EUID == 0)) || cannot_run "opening a file by its handle needs root" || return
	"$LIB/handles" "$@"
}

remount() {
	unmount_tree
	mount_tree "$@"
}

inventory() { find "$MNT" -printf '%P %i %s %T@ %m\n' | sort; }

@test "the root has its files" {
	mount_tree "$IMAGE"
	cd "$MNT"
	same "$(listed .)" 'README all apply arch build-id file func module query regs release'
	same "$(cat arch release | xargs)" 'arm64 6.1.0-fixture'
	same "$(<build-id)" "$(readelf -n "$IMAGE" | awk '/Build ID/ { print $3 }')"
	same "$(sed -n '1p;$p' regs | xargs)" '0 %x0 31 %sp'
	(($(wc -l <README) <= 24))
}

@test "find ends, each size is exact, and each node has an id of its own" {
	mount_tree "$IMAGE"
	same "$(find "$MNT" -type f -printf '%s %p\n' | sort)" \
		"$(find "$MNT" -type f -exec wc -c {} + | awk '$2 != "total" { print $1, $2 }' | sort)"
	same "$(find "$MNT" -printf '%i\n' | sort | uniq -d)" ''
}

@test "nothing can be written" {
	mount_tree "$IMAGE"
	run ! tee "$MNT/arch" <<<x
	contains "$output" 'Read-only'
	run ! mkdir "$MNT/new"
}

@test "ids, sizes and times survive a remount, and times change with the options" {
	mount_tree "$IMAGE"
	local before
	before=$(inventory)
	remount "$IMAGE"
	same "$(inventory)" "$before"
	remount "$IMAGE" group=other
	same "$(comm -12 <(inventory) - <<<"$before")" ''
}

@test "a readdir offset is good on any handle" {
	mount_tree "$IMAGE"
	local folder
	for folder in func func/vfs_read func/vfs_read/line query; do
		"$LIB/handles" seek "$MNT/$folder"
	done
}

@test "a handle of a listed node works after a restart" {
	mount_tree "$IMAGE"
	local path saved=() paths=(func/vfs_read/line/4 "$(cd "$MNT" && find file -name line | head -n 1)" query/why)
	for path in "${paths[@]}" func/vfs_read/kprobe; do saved+=("$(handles save "$MNT/$path")"); done
	remount "$IMAGE"
	for path in 0 1 2; do same "$(handles read "$MNT" "${saved[path]}")" "${paths[path]}"; done
	same "$(handles read "$MNT" "${saved[3]}")" "$(<"$MNT/func/vfs_read/kprobe")"
}

@test "a handle is stale for another kernel, and an unlisted one until it is looked up again" {
	mount_tree "$IMAGE"
	local folder file unlisted
	folder=$(handles save "$MNT/func/vfs_read") file=$(handles save "$MNT/func/vfs_read/kprobe")
	unlisted=$(handles save "$MNT/func/vfs_read/kprobe,count")
	remount "$IMAGE"
	same "$(handles read "$MNT" "$unlisted")" ESTALE
	same "$(handles save "$MNT/func/vfs_read/kprobe,count")" "$unlisted"
	remount "$OTHER"
	same "$(handles read "$MNT" "$folder") $(handles read "$MNT" "$file")" 'ESTALE ESTALE'
}

@test "a made-up id is stale" {
	mount_tree "$IMAGE"
	local handle id
	handle=$(handles save "$MNT/func/vfs_read")
	# No such kind, leaf, function, image or line; an unlisted file; the last id. See tree/node.h.
	for id in 0x31 0x3e0003 0xfffffc00003 0x3fff000000000003 0x400000000003ffff 0x12340 \
		0xffffffffffffffff; do
		same "$(handles read "$MNT" "$(handles forge "$handle" $id)")" ESTALE
	done
}

@test "no line of a definition file crosses a 4096-byte boundary" {
	mount_tree "$IMAGE"
	local file=$MNT/func/everywhere/kprobe
	same "$(grep -c '^p:' "$file")" 300
	same "$(od -A n -v -t x1 -w4096 "$file" | awk '{ print $NF }' | sort -u)" 0a
}

@test "sites share an event only where their fields agree" {
	mount_tree "$IMAGE"
	same "$(sed -E 's/ [^ ]+//; s/=[^ ]*:/:/g; s/ +$//' "$MNT/func/everywhere/kprobe" | sort -u |
		cut -d ' ' -f 1 | uniq -d)" ''
	[[ ! -e $MNT/func/everywhere/cmdline ]]
	contains "$(<"$MNT/func/everywhere/why")" 'cmdline: left out: 300 sites will not fit'
}

@test "an image that is replaced by rename goes on being served" {
	cp "$IMAGE" "$BATS_TEST_TMPDIR/live"
	mount_tree "$BATS_TEST_TMPDIR/live"
	cp "$OTHER" "$BATS_TEST_TMPDIR/new"
	mv "$BATS_TEST_TMPDIR"/{new,live}
	same "$(fields func/vfs_read/kprobe,count)" 'count=%x2:u64'
}

@test "an image that is rewritten or truncated fails reads, and is logged once" {
	local source
	for source in "$OTHER" /dev/null; do
		cp "$IMAGE" "$BATS_TEST_TMPDIR/live"
		mount_tree "$BATS_TEST_TMPDIR/live"
		cat "$source" >"$BATS_TEST_TMPDIR/live"
		run ! cat "$MNT"/func/{vfs_read,ksys_read}/kprobe
		same "$(grep -c 'Input/output error' <<<"$output")" 2
		same "$(grep -c 'has changed' "$MNT_LOG")" 1
		unmount_tree 'has changed since it was opened'
	done
}

@test "a source file that changes fails reads, and is logged once" {
	cp "$FIXTURES/sample.c" "$BATS_TEST_TMPDIR/live.c"
	build_kernel "$BATS_TEST_TMPDIR/live" arm64 "$BATS_TEST_TMPDIR/live.c"
	mount_tree "$BATS_TEST_TMPDIR/live"
	contains "$(<"$MNT/func/vfs_read/source")" EBADF
	echo >>"$BATS_TEST_TMPDIR/live.c"
	run ! cat "$MNT"/func/ksys_read/source "$MNT"/query/source/vfs_read
	same "$(grep -c 'Input/output error' <<<"$output") $(grep -c 'live.c' "$MNT_LOG")" '2 1'
	unmount_tree 'has changed since it was first read'
}

@test "names from an image stay text" {
	build_kernel "$BATS_TEST_TMPDIR/hostile" x86_64 tree/hostile.c
	mount_tree "$BATS_TEST_TMPDIR/hostile"
	cd "$MNT"
	same "$(find func -mindepth 1 -maxdepth 1 -printf x)" xxxxxxxxxxxx
	same "$(cat func/*/kprobe | grep -cE '^p:probe/[A-Za-z_][A-Za-z0-9_]{0,62} [a-z_]+\+[0-9]+( value=%di:s32)?$')" 12
	same "$(cut -d ' ' -f 1 func/*/kprobe | grep -vx p:probe/enable | sort -u | wc -l)" 12
	same "$(cat func/*/bootconfig | grep -cvE '^(ftrace[a-zA-Z0-9_.]+ \{|	probes = "[^"#;]+"|	enable|\})$')" 0
	find . -type f -name json -exec jq -e .version {} + >/dev/null
	same "$(jq -r .request.function func/a%2Fb/json)" a/b
	[[ $(cat func/from_secret/source) != *root:* ]]
	contains "$(<func/from_secret/source)" 'not named like a source file'
}
