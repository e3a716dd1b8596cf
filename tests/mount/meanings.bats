#!/usr/bin/env bats
# Enumerators and byte order, in vars and json, and in filters.

load ../lib/helpers

SOURCES=(values/meanings.c values/far_enum.c values/no_enum.c)
VALUES=state,mode,a=link.saddr,p=link.dport,n=link.length,c=link.cookie

setup_file() {
	need jq
	build_kernel "$BATS_FILE_TMPDIR/vmlinux" x86_64 "${SOURCES[@]}"
	mount_tree "$BATS_FILE_TMPDIR/vmlinux"
}

teardown() { unmount_tree; }
teardown_file() { unmount_tree; }

# row KEY PATH: what follows the tab, in the rows of a `filter` whose key starts so.
row() { sed -n "s|^$1[^\t]*\t||p" "$MNT/$2"; }

# becomes_at POINT FILTER RESULT
becomes_at() { same "$(row probe/ "func/$1/filter,$2")" "$3"; }
becomes() { becomes_at set_state "$1,$VALUES" "$2"; }
warns() { contains "$(row warning "$1")" "$2"; }

@test "vars and json list enumerators and byte order" {
	contains "$(<"$MNT/func/set_state/vars")" 'enumerators: MODE_BAD=-2 MODE_FAST=200'
	contains "$(<"$MNT/func/set_state/vars,link.dport")" big-endian
	same "$(jq -c '[.sites[0].variables[].byte_order]' "$MNT/func/set_state/json,$VALUES")" \
		'[null,null,"big","big","little","big"]'
	same "$(jq -c '[.sites[0].variables[].enumerators | (. // [])[].value]' \
		"$MNT/func/set_state/json,state,mode,link.wide")" '[-2,200,"0x8000000000000000"]'
}

@test "a filter may name enumerators, of the nearest unit first" {
	becomes 'state == LINK_CLOSED&&(mode!=MODE_BAD)' 'state == 7&&(mode != -2)'
	becomes 'state == LINK_UP || state == -FAR_AWAY' 'state == 1 || state == -42'
	becomes_at is_far 'far == LINK_UP' 'far == 9'
	becomes_at plain 'state == LINK_UP' 'state == LINK_UP'
	warns 'func/plain/filter,state == LINK_UP' 'different values'
	warns 'func/plain/filter,state == O_RDWR' 'is no enumerator'
}

@test "what is no comparison of a number field stays as it is" {
	local filter
	for filter in 'comm ~ "state == LINK_UP"' 'cpu == LINK_UP' 'state && mode' 'state ==' \
		'state == 1x' "comm == 'p == 80" 'p.function == 80'; do
		becomes "$filter" "$filter"
	done
	becomes 'comm == "a%2Cb%2F%25"%0A' 'comm == "a,b/%"?'
}

@test "a filter that the kernel takes keeps its meaning, with a warning where that may surprise" {
	local filter
	for filter in 'p == 20480' 'p>0x50' 'a & 255' 'c > 5' 'state == 0xfffffff3' 'state<-1'; do
		becomes "$filter" "$filter"
	done
	warns "func/set_state/filter,p > 80,$VALUES" "write 'p > htons(80)'"
	warns "func/set_state/filter,c == 5,$VALUES" "write 'c == cpu_to_be64(5)'"
	same "$(row warning "func/set_state/filter,p != 0 && p > 0 && n == 1,$VALUES")" ''
	for filter in 'ret > 0' 'ret >= 0' 'ret <= 0' 'err < 0' 'err >= 0' 'err < -13'; do
		becomes_at find_link/return "$filter" "$filter"
	done
	warns 'func/find_link/return/filter,err >= 0' "write '(err < -4095 || err > -1)'"
}

@test "htons and its kin mean the number as people read it" {
	becomes '(p==htons( LINK_UP ))&&a == htonl(1)' '(p == 256)&&a == 16777216'
	becomes 'state == htons(80) || p == htons(80' 'state == 20480 || p == htons(80'
	warns "func/set_state/filter,a == htons(80),$VALUES" 'has 4 bytes, and htons() makes 2'
	becomes 'p == htons(80) && a != 127.0.0.1 && n == 80' 'p == 20480 && a != 16777343 && n == 80'
	warns "func/set_state/filter,p == htons(65536),$VALUES" 'has 2 bytes'
	warns "func/set_state/filter,c > cpu_to_be64(5),$VALUES" 'compares swapped bytes'

	build_kernel "$BATS_TEST_TMPDIR/big" s390x "${SOURCES[@]}"
	mount_tree "$BATS_TEST_TMPDIR/big" machine=real
	becomes 'p > htons(80) && a != 127.0.0.1 && n == cpu_to_le32(1)' \
		'p > 80 && a != 2130706433 && n == 16777216'
}

# The shell's arithmetic has the operators of a filter.
@test "a big-endian port is compared by order too" {
	local sign bound port filter p meant
	for sign in '<' '<=' '>' '>='; do
		for bound in 0 80 1023 1024 65535; do
			filter=$(row probe/ "func/set_state/filter,p $sign htons($bound),$VALUES")
			for port in 0 1 79 80 81 256 1023 1024 1025 20480 65534 65535; do
				p=$((port >> 8 | (port & 255) << 8))
				meant="$port $sign $bound"
				((!filter == !meant)) || fail "$meant, with p = $p: $filter"
			done
		done
	done
}

@test "one filter catches an errno in integers and in pointers" {
	becomes_at set_state/return 'ret == -EACCES || err < 0' 'ret == -13 || ret < 0'
	becomes_at find_link/return 'ret == -EACCES' 'ret == 0xfffffffffffffff3'
	becomes_at find_link/return 'ret < 0' '(ret >= 0xfffffffffffff001 && ret <= 0xffffffffffffffff)'
	becomes_at find_link/return 'err > -EPERM' '(err < -4095 || err > -1)'
	becomes_at find_link/return 'err > -4096 && ret != NULL' 'err > -4096 && ret != 0'
	warns 'func/set_state/return/filter,ret == EACCES' 'is positive'
}

@test "a query has a row for each event, and no listing has a filter" {
	same "$(grep ^probe "$MNT/query/filter/err == -ENOENT,got=set_state%return")" $'probe/got\tret == -2'
	[[ ! -e $MNT/func/plain/filter && ! -e $MNT/func/plain/filter,a,cuont ]]
	same "$(find "$MNT/query" "$MNT/func/plain" -maxdepth 1 -name filter)" ''
}

@test "apply gives each event its own filter, and warns where it has no tree to ask" {
	run -0 "$MNT/apply" bootconfig --filter 'ret == -EACCES' set_state/return 'find_link%return'
	contains "$output" 'filter = "ret == -13"'
	contains "$output" 'filter = "ret == 0xfffffffffffffff3"'
	run -0 "$MNT/apply" bootconfig --filter 'port == 80' - <"$MNT/func/set_state/kprobe,port=link.dport"
	contains "$output" 'filter = "port == 80"'
	contains "$output" 'warning: no mounted tree has rewritten the filter'
}
