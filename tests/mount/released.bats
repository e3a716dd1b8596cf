#!/usr/bin/env bats
# What the last release gave out or saved must keep working. tests/fixtures/released is its output.

load ../lib/helpers

RELEASED=$FIXTURES/released
BUILD_ID=0123456789abcdef0123456789abcdef01234567

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { unmount_tree; }

# A handle depends on the image's build id and size, so those are the same with any compiler.
build_image() {
	build_kernel image x86_64 sample.c -- "-Wl,--build-id=0x$BUILD_ID"
	truncate -s 1M image
}

# apply ARGUMENT...: against a folder that stands in for a target that runs the image.
apply() {
	mkdir -p target/{run,sys/kernel/tracing/events}
	touch target/sys/kernel/tracing/kprobe_events
	python3 -c 'import struct, sys
sys.stdout.buffer.write(struct.pack("<III", 4, 20, 3) + b"GNU\0" + bytes.fromhex(sys.argv[1]))
' $BUILD_ID >target/sys/kernel/notes
	sh "$ROOT/scripts/apply" --root "$PWD/target" "$@"
}

@test "paths, event names, json members, options and exit codes" {
	need x86_64-linux-gnu-gcc jq fusermount3
	[[ -w /dev/fuse ]] || cannot_run "/dev/fuse cannot be opened"
	"$LIB/interface" . >now 3>&-
	same "$(LC_ALL=C comm -23 "$RELEASED/interface" now)" ''
}

@test "a saved event cache" {
	apply add --cache "$RELEASED/event-cache" vfs_read 'ksys_*'
	same "$(sort target/sys/kernel/tracing/kprobe_events)" "$(grep '^p:.*_read ' "$RELEASED/event-cache")"
	BUILD_ID=${BUILD_ID/0/f} run -1 apply add --cache "$RELEASED/event-cache" rw_verify_area
	contains "$output" 'build id'
}

@test "apply knows the events in an old ledger for its own" {
	apply list
	cp "$RELEASED/ledger" target/run/probefs-apply.events
	# As the kernel lists them: with the slots that it chose, and beside someone else's.
	{ sed 's/^r:/r10:/; s/+0 / /' "$RELEASED/ledger" && echo 'p:probe/theirs ksys_read'; } \
		>target/sys/kernel/tracing/kprobe_events
	same "$(apply list | sort)" $'off probe/vfs_read\noff probe/vfs_read__return'
	same "$(apply add --cache "$RELEASED/event-cache" vfs_read)" 'kept probe/vfs_read'
}

@test "an old NFS handle is stale, or names what it did" {
	((EUID == 0)) || cannot_run "opening a file by its handle needs root"
	local handle path now
	build_image
	mount_tree image
	while read -r handle path; do
		now=$("$LIB/handles" read "$MNT" "$handle")
		if [[ $now == ESTALE ]]; then
			continue
		elif [[ -d $MNT/$path ]]; then
			same "$now" "$path"
		else
			same "$now" "$(<"$MNT/$path")"
		fi
	done <"$RELEASED/handles"
}
