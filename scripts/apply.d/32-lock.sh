# ---- One at a time ------------------------------------------------------------------------------
#
# Only one apply changes events at any moment. Boards have no flock, and a lock file that a killed
# run has left cannot be broken without a race. So each run makes a claim, an empty file named
# after itself, and goes ahead when it sees no other. A dead run's claim may be removed by anyone.

# Sets $identity to "PID.START.NAMESPACE" for the process $1, or fails if it has ended.
identify() {
	identity=$1.0.$namespace
	[ -d /proc/self ] || { kill -0 "$1"; return; }
	read -r stat <"/proc/$1/stat" || return
	# shellcheck disable=SC2086 # the fields after the name
	set -- "$1" ${stat##*) }
	identity=$1.${21}.$namespace
	[ "$2" != Z ]
} 2>/dev/null

# A process in another PID namespace cannot be seen from here, and so counts as running.
is_running() { [ "${1##*.}" != "$namespace" ] || { identify "${1%%.*}" && [ "$identity" = "$1" ]; }; }

# Sets $records, with which the names of the ledger, the claims and the journals start.
find_records() {
	for records in "$root/run" "$root/var/run" "$root/dev" "$work"; do
		[ ! -w "$records" ] || break
	done
	records=$records/probefs-apply
	namespace=$(readlink /proc/self/ns/pid 2>/dev/null)
	namespace=${namespace#*\[} namespace=${namespace%]}
	identify $$
	self=$identity
}

# Sets $rival if the claim $1 is another live run's, and $yields if that one goes first.
weigh_claim() {
	owner=${1##*.lock.}
	[ "$owner" != "$self" ] || return 0
	is_running "$owner" || { rm -f "$1"; return 0; }
	rival=$1
	[ "${owner%%.*}" -gt $$ ] || yields=yes
}

lock() {
	[ -z "$is_locked" ] || return 0
	claim=$records.lock.$self waited=0 yields=''
	while :; do
		had_yielded=$yields rival='' yields=''
		[ -n "$had_yielded" ] || true 2>/dev/null >"$claim" ||
			{ say "cannot write $claim: is ${claim%/*} full?"; return 1; }
		find_matches "${records%/*}" 'probefs-apply.lock.*'
		each_line "$matches" weigh_claim
		[ -n "$rival$had_yielded" ] || break
		[ -z "$yields" ] || [ -n "$had_yielded" ] || rm -f "$claim"
		[ -n "$rival" ] || continue
		waited=$((waited + 1))
		[ $waited != 100 ] || say "waiting for another apply, which holds $rival"
		[ $waited != 3000 ] || { say "giving up: if that apply has ended, remove $rival"; return 1; }
		pause
	done
	is_locked=yes
}

unlock() {
	rm -f "$claim"
	is_locked=''
}
