#!/usr/bin/env bats
# Debug info and source from a server: Debian's own, and a mock for what goes wrong.

load ../lib/helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir store source
	cp "$FIXTURES/sample.c" source
	build_kernel store/vmlinux x86_64 "$PWD/source/sample.c"
	build_kernel other x86_64 sample.c -- -O1
	ID=$("$PROBEFS" --cat store/vmlinux build-id)
	ENTRY=$("$PROBEFS" --cat store/vmlinux func/vfs_read/kprobe)
	export ID ENTRY SHARED=$PWD
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	objcopy --strip-all "$SHARED/store/vmlinux" stripped
}

teardown() {
	rm -f "$BATS_TEST_TMPDIR"/served/*.stall
	unmount_tree "${EXPECTED_LOG:-}"
	[[ ! ${SERVER:-} ]] || kill "$SERVER"
}

start_mock() {
	mkdir served
	"$LIB/debuginfod-mock" served >requests 3>&- &
	SERVER=$!
	until [[ -s requests ]]; do sleep 0.02; done
	DEBUGINFOD_URLS=http://127.0.0.1:$(head -n 1 requests)
	export DEBUGINFOD_URLS
}

await_request() { until grep -qx "$1" requests; do sleep 0.02; done; }

# An image whose source is nowhere on this machine.
build_moved() { build_kernel moved x86_64 sample.c -- "-fdebug-prefix-map=$FIXTURES=/nowhere"; }

@test "Debian's debuginfod gives an image, its debug info and its source" {
	need debuginfod ip
	unshare --net --mount true || cannot_run "there are no namespaces here"
	# This server listens on every address, so it gets a network that has only loopback.
	run -0 unshare --net --mount bash -e 3>&- <<'SCRIPT'
ip link set lo up
debuginfod -p 8002 -d :memory: -F "$SHARED/store" >server.log 2>&1 &
trap "kill $!" EXIT
export DEBUGINFOD_URLS=http://127.0.0.1:8002
for _ in {1..300}; do
	DEBUGINFOD_CACHE_PATH=$(mktemp -d -p .) debuginfod-find source "$ID" "$SHARED/source/sample.c" \
		>/dev/null 2>&1 && break
	sleep 0.1
done
"$PROBEFS" --cat "build-id:$ID" func/vfs_read/kprobe
"$PROBEFS" --cat stripped func/vfs_read/kprobe
unshare --mount sh -c 'mount -t tmpfs tmpfs "$SHARED/source"
	"$PROBEFS" --cat stripped func/vfs_read/source' | grep -c EBADF
SCRIPT
	same "$output" "$ENTRY"$'\n'"$ENTRY"$'\n1'
}

@test "a file that the server lacks is an error that says so" {
	start_mock
	refused 'debuginfod does not have it' --cat "build-id:$ID" arch
	refused 'debuginfod does not have it' --cat stripped arch
}

@test "a wrong file from the server is never used" {
	start_mock
	cp "$SHARED/other" served/debuginfo
	refused 'is from another build' --cat stripped arch
	refused 'is from another build' --cat "build-id:$ID" arch
}

@test "a download shows progress on a terminal" {
	need script
	start_mock
	cp "$SHARED/store/vmlinux" served/debuginfo
	contains "$(script -qc "'$PROBEFS' --cat stripped arch" /dev/null </dev/null)" 'downloading debug info'
}

@test "a download that stalls can be interrupted, and nothing is mounted later" {
	start_mock
	touch served/debuginfo.stall
	cp "$SHARED/store/vmlinux" served/debuginfo
	mkdir mnt
	mkfifo errors
	"$PROBEFS" stripped mnt 2>errors 3>&- &
	local command=$!
	exec 5<errors
	await_request debuginfo
	kill $command
	cat <&5 # until the daemon has gone too
	run ! mountpoint -q mnt
}

@test "source that stalls holds up no other directory, and does not change when it comes" {
	start_mock
	build_moved
	touch served/source.stall
	cp "$FIXTURES/sample.c" served/source
	mount_tree moved
	cat "$MNT/func/vfs_read/source" >early 3>&- &
	local reader=$!
	await_request source
	cat "$MNT/func/ksys_read/kprobe"
	wait $reader
	contains "$(<early)" 'did not deliver it within 2 seconds'
	rm served/source.stall
	until grep -rq EBADF cache; do sleep 0.02; done
	contains "$(<"$MNT/func/ksys_read/source")" 'did not deliver it'
	unmount_tree
	contains "$("$PROBEFS" --cat moved func/vfs_read/source)" EBADF
}

@test "a reader that waits for a download can be interrupted, and others go on" {
	EXPECTED_LOG='interrupted'
	start_mock
	mkdir modules
	gcc -O2 -r -nostdlib -Wl,--build-id '-DNAME="tiny"' -o modules/tiny.ko "$FIXTURES/module/tiny.c"
	touch served/debuginfo.stall
	mount_tree "$SHARED/store/vmlinux" modules=modules
	cat "$MNT/module/tiny/func/tiny_first/kprobe" 3>&- &
	local reader=$!
	await_request debuginfo
	same "$(<"$MNT/func/vfs_read/kprobe")" "$ENTRY"
	kill $reader
	wait $reader || same $? 143
}
