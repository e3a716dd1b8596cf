# What a target does with a tree over NFS. The script that sources this has mounted it at /mnt/3
# and /mnt/4, and defines `server drop|restart|swap`. /expected holds the server's own view.
# shellcheck shell=sh

# Forgets what this client has cached, so that the next answers are the server's.
forget() { echo 3 >/proc/sys/vm/drop_caches; }

# Leaves a shell in the folder $2 of each mount, which runs what `ask` gives it.
sit_deep() {
	for version in 3 4; do
		mkfifo "/tmp/ask$version" "/tmp/answer$version"
		(
			cd "/mnt/$version/$1" || exit
			while read -r command <"/tmp/ask$version"; do
				sh -c "$command" >"/tmp/answer$version" 2>&1 || true
			done
		) >/dev/null 2>&1 &
	done
}

# ask VERSION COMMAND
ask() {
	echo "$2" >"/tmp/ask$1"
	cat "/tmp/answer$1"
}

deep_shells_still_work() {
	forget
	for version in 3 4; do
		same "$(ask $version 'cat kprobe kprobe,%none ../../kprobe; ls ..')" "$(cat /expected/deep)"
	done
}

check_listing() {
	for version in 3 4; do
		# shellcheck disable=SC2012
		ls "/mnt/$version/func" | sort | cmp - /expected/functions
	done
}

check_dropped_caches() {
	deep_shells_still_work
	server drop
	deep_shells_still_work
}

check_restart() {
	server restart
	deep_shells_still_work
}

check_another_kernel() {
	for version in 3 4; do cat "/mnt/$version/build-id" "/mnt/$version/$ENTRY" >/dev/null; done
	server swap
	for version in 3 4; do
		has "$(ask $version 'cat kprobe')" 'Stale file handle'
		same "$(cat "/mnt/$version/build-id" "/mnt/$version/$ENTRY")" "$(cat /expected/other)"
	done
}
