#!/usr/bin/env bats
# apply on booted kernels. The checks themselves are in guest/apply.sh.

load ../lib/helpers
load ../lib/guest

# boot_with_checks KERNEL FOLDER CHECK...
boot_with_checks() {
	local kernel=$1 folder=$2
	echo "${@:3}" >"$folder/checks"
	boot_checks "$kernel" "$kernel" "$BATS_TEST_DIRNAME/guest/apply.sh" "$folder"
}

setup_file() {
	local kernel=x86_64-cloud folder=$BATS_FILE_TMPDIR/root checks
	local closing='state == TCP_CLOSE && (port == 20480 || port > htons(1023)) && port < htons(2000)'
	need gcc qemu-system-x86_64
	mount_tree "$("$LIB/kernel" $kernel)/vmlinux" "modules=$("$LIB/kernel" $kernel md4 loop)"
	copy_tree "$folder/tree" func/vfs_read{,/return} func/vfs_symlink/lines \
		func/do_nanosleep/return{,/kprobe\,maxactive=5} \
		module/md4/{build-id,func/md4_update} module/loop/{build-id,func/loop_process_work} \
		query/{kprobe,why}/md4_update \
		func/{may_open,path_openat}/return{,/filter\,{'ret == -EACCES','ret < 0'}} \
		func/tcp_set_state/{kprobe,why,filter\,"$closing"},state,port=sk.__sk_common.skc_dport
	unmount_tree

	gcc -O2 -g -o "$folder/counter" "$FIXTURES/apply/counter.c"
	mount_tree "$folder/counter" target_path=/counter
	copy_tree "$folder/program" func/count_down{,/lines}
	unmount_tree

	copy_modules "$folder" $kernel md4 loop
	copy_programs "$folder" dash env
	mapfile -t checks < <(sed -n 's/^check_\(.*\)() {$/\1/p' "$BATS_TEST_DIRNAME/guest/apply.sh")
	boot_with_checks $kernel "$folder" "${checks[@]}"
}

teardown() { unmount_tree; }
teardown_file() { unmount_tree; }

@test "adds and removes a point on the right kernel" { passed x86_64-cloud right_kernel; }
@test "refuses a wrong kernel unless forced" { passed x86_64-cloud wrong_kernel; }
@test "changes nothing when run twice" { passed x86_64-cloud twice; }
@test "replaces its own changed event, which stays on" { passed x86_64-cloud changed; }
@test "shows error_log for a failing line and takes all back" { passed x86_64-cloud failing_line; }
@test "leaves someone else's event of the same name alone" { passed x86_64-cloud namesake; }
@test "does not adopt someone else's equal event" { passed x86_64-cloud equal_namesake; }
@test "leaves whole an event that is in use" { passed x86_64-cloud in_use; }
@test "writes long lines uncut" { passed x86_64-cloud long_lines; }
@test "adds with a filter and a trigger, and removes them" { passed x86_64-cloud add_trigger; }
@test "compares a module's build id" { passed x86_64-cloud module; }
@test "traces only COMMAND, to its last event" { passed x86_64-cloud command; }
@test "records the returns of 40 sleepers" { passed x86_64-cloud sleepers; }
@test "reports the returns that too few slots have missed" { passed x86_64-cloud misses; }
@test "reports records that a full buffer has lost" { passed x86_64-cloud overruns; }
@test "streams without tracing itself, and cleans up on Ctrl-C" { passed x86_64-cloud ctrl_c; }
@test "leaves out its pipeline, and cleans up when that ends" { passed x86_64-cloud pipeline; }
@test "names the fields when a filter is refused" { passed x86_64-cloud bad_filter; }
@test "filters by an errno in integers and pointers alike" { passed x86_64-cloud errno_filter; }
@test "filters by an enumerator and a big-endian port" { passed x86_64-cloud port_filter; }
@test "prints a histogram over ssh after Ctrl-C" { passed x86_64-cloud ssh; }
@test "shows lines at one address in the order in which they run" { passed x86_64-cloud order; }
@test "traces a program, and refuses another build of it" { passed x86_64-cloud program; }
@test "does all or nothing on a full disk" { passed x86_64-cloud full_disk; }
@test "loses nothing when several add at once" { passed x86_64-cloud races; }
@test "keeps an event while another trace or an add wants it" { passed x86_64-cloud shared_event; }
@test "keeps filters and histograms through a failed add" { passed x86_64-cloud rollback; }
@test "removes a histogram that has a variable" { passed x86_64-cloud histogram_variable; }
@test "removes what a killed trace has left" { passed x86_64-cloud killed; }
@test "takes back a killed add" { passed x86_64-cloud killed_add; }
@test "says what kernel workers did, and shows it if asked" { passed x86_64-cloud other_tasks; }
@test "says that tracing is off" { passed x86_64-cloud tracing_off; }
@test "says how to get whole stacks from inside a function" { passed x86_64-cloud stacks; }
@test "traces tracepoints beside probes" { passed x86_64-cloud tracepoints; }
@test "times calls with a histogram, also with no tree" { passed x86_64-cloud time; }
@test "times calls by pairing events" { passed x86_64-cloud time_by_pairs; }
@test "mounts tracefs" { passed x86_64-cloud mounts_tracefs; }
@test "someone else's probe records throughout" { passed x86_64-cloud their_probe; }

@test "tells kernels apart and traces, in either byte order" {
	local kernel check checks
	for kernel in $(PROBEFS_KERNELS=${PROBEFS_KERNELS:-s390x} chosen_kernels); do
		mount_tree "$("$LIB/kernel" "$kernel")/vmlinux"
		checks=(right_kernel wrong_kernel)
		# Not every kernel has return probes.
		[[ ! -e $MNT/func/vfs_read/return/kprobe ]] || checks+=(twice command)
		copy_tree "$BATS_TEST_TMPDIR/$kernel/tree" func/vfs_read{,/return}
		unmount_tree
		boot_with_checks "$kernel" "$BATS_TEST_TMPDIR/$kernel" "${checks[@]}"
		for check in "${checks[@]}"; do passed "$kernel" "$check"; done
	done
}
