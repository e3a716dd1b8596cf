#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
# An image that is built again while it is mounted, with -o follow and without.

load ../lib/helpers
load ../lib/builds
load ../lib/nfs

setup_file() { build_two_kernels; }

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
	mkdir modules
	cp "$FIRST" vmlinux
	cp "$BATS_FILE_TMPDIR/tiny.ko" modules
	EXPECTED_LOG='has changed since it was opened|now serving'
}

teardown() {
	rm -f "$BATS_TEST_TMPDIR/building"
	stop_export
	unmount_tree "$EXPECTED_LOG"
}

# replace FILE NEW: as a linker does it.
replace() { rm "$1" && cp "$2" "$1"; }
serves() { [[ $(<"$MNT/build-id") == "$1" ]]; }
count_field() { fields func/vfs_read/kprobe,count; }
module_has() { [[ -e $MNT/module/tiny/func/$1 ]]; }

@test "an image or a module that is only touched, or copied over itself, goes on being served" {
	mount_tree vmlinux modules=modules
	module_has tiny_first
	touch vmlinux modules/tiny.ko
	same "$(count_field) $(probes module/tiny/func/tiny_submit/kprobe,%none)" 'count=%dx:u64 tiny:tiny_submit+0'
	cp "$BATS_FILE_TMPDIR/tiny.ko" modules
	same "$(probes module/tiny/func/tiny_elsewhere/kprobe,%none)" tiny:tiny_elsewhere+0
	replace vmlinux "$FIRST"
	contains "$("$MNT/apply" save vfs_read)" 'p:probe/vfs_read '
	[[ ! -e $MNT/why && ! -s $MNT_LOG ]]
}

@test "after a rewrite in place, what was read before fails too, and why says so" {
	mount_tree vmlinux
	count_field
	ls "$MNT/func"
	[[ ! -e $MNT/why ]]
	cp "$SECOND" vmlinux
	run ! cat "$MNT/func/vfs_read/kprobe,count"
	contains "$output" 'Input/output error'
	run ! ls "$MNT/func"
	contains "$(<"$MNT/why")" 'cannot be read; mount it again, or with -o follow'
	run -1 "$MNT/apply" save vfs_read
	contains "$output" 'cannot be read; mount it again'
	cp "$FIRST" vmlinux
	same "$(count_field)" 'count=%dx:u64'
	[[ ! -e $MNT/why ]]
}

@test "after a relink the old build is served, and why says that it is stale" {
	mount_tree vmlinux
	[[ $(listed .) != *why* ]]
	replace vmlinux "$SECOND"
	same "$(count_field)" 'count=%dx:u64'
	contains "$(listed .)" why
	contains "$(<"$MNT/why")" 'this tree is stale'
	contains "$("$MNT/apply" save vfs_read 2>&1 >/dev/null)" 'this tree is stale'
}

@test "a module that is replaced after it was closed is still the old one" {
	local number
	for number in {1..9}; do cp modules/tiny.ko "modules/m$number.ko"; done
	build_tiny_module new.ko -Dtiny_first=tiny_renamed
	mount_tree vmlinux modules=modules
	module_has tiny_submit
	cat "$MNT"/module/m?/build-id
	same "$(find "/proc/$MNT_PID/fd" -lname '*/tiny.ko')" ''
	mv new.ko modules/tiny.ko
	same "$(probes module/tiny/func/tiny_first/kprobe,%none)" tiny:tiny_first+0
	contains "$(<"$MNT/why")" 'tiny.ko: has changed since it was opened, so this tree is stale'
}

@test "follow: a new build is served once its writer is done, and nothing of the old one stays" {
	local handle line
	mount_tree vmlinux follow
	handle=$("$LIB/handles" save "$MNT/func/vfs_read/kprobe")
	exec 5<"$MNT/func/vfs_read/kprobe,count"
	rm vmlinux
	{
		cat "$SECOND"
		sleep 2.5
		serves "$FIRST_ID"
		same "$(count_field)" 'count=%dx:u64'
	} >vmlinux
	cd "$MNT/func/vfs_read"
	eventually serves "$SECOND_ID"
	same "$(count_field) $(<"$MNT/arch")" 'count=%x2:u64 arm64'
	[[ ! -e $MNT/why ]]
	run ! cat kprobe,count
	contains "$output" 'Stale file handle'
	read -r line <&5
	exec 5<&-
	contains "$line" 'count=%dx:u64'
	((EUID)) || same "$("$LIB/handles" read "$MNT" "$handle")" ESTALE
}

@test "follow: in a build tree it waits for make, and takes the kernel with its modules" {
	need make
	mkdir -p include/generated
	with_id "$FIRST" 1 next
	build_tiny_module next.ko -Dtiny_first=tiny_renamed
	printf 'all:\n\tmv next vmlinux; touch .vmlinux.cmd; %s; mv next.ko modules/tiny.ko\n' \
		'while [ -e building ]; do sleep 0.05; done' >Makefile
	mount_tree vmlinux follow modules=modules
	touch building
	make -s 3>&- &
	sleep 2.5
	serves "$FIRST_ID"
	contains "$(<"$MNT/why")" 'once it is finished'
	rm building
	eventually serves "$(id_of vmlinux)"
	module_has tiny_renamed

	cp "$BATS_FILE_TMPDIR/tiny.ko" modules
	eventually module_has tiny_first
}

@test "follow: a module that gives way to a copy with its own time can still be read" {
	mount_tree vmlinux follow modules=modules
	cp -p modules/tiny.ko copy.ko
	mv copy.ko modules/tiny.ko
	EXPECTED_LOG+='|is of a newer build'
	eventually module_has tiny_first
}

@test "follow: over NFS, the old build is gone as soon as the new one is there" {
	need_ganesha
	need nfs-cat
	over_nfs() { nfs-cat "nfs://127.0.0.1/probes/$1?version=4&nfsport=$NFS_PORT"; }
	mount_tree vmlinux follow allow_other
	start_export "$MNT"
	contains "$(<"$EXPORT_LOG")" lookupcache=positive
	same "$(over_nfs build-id)" "$FIRST_ID"
	contains "$(over_nfs func/vfs_read/kprobe)" count=%dx
	replace vmlinux "$SECOND"
	eventually serves "$SECOND_ID"
	same "$(over_nfs build-id)" "$SECOND_ID"
	contains "$(over_nfs func/vfs_read/kprobe)" count=%x2
	contains "$(nfs-ls "nfs://127.0.0.1/probes/func?version=4&nfsport=$NFS_PORT")" ksys_read
}
