#!/usr/bin/env bats
# Programs in C++, Rust and Go. tests/boot/programs.bats runs their probes.

load ../lib/helpers

setup_file() {
	local source=$FIXTURES/program
	need g++ clang++ rustc go
	cd "$BATS_FILE_TMPDIR" || return
	g++ -O2 -g -no-pie -o gcc-names "$source/namesakes.cc"
	clang++ -O2 -g -no-pie -o clang-names "$source/namesakes.cc"
	g++ -O2 -g -no-pie -o throwing "$source/throwing.cc"
	go build -o stacks "$source/stacks.go"
	strip -g -o bare-names gcc-names
	strip -g -o bare-throwing throwing
	strip -g -o bare-stacks stacks
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }
teardown() { unmount_tree 'has no DWARF'; }

# addresses POINT: of the sites that are given, in hex.
addresses() {
	jq -r '.sites[] | select(.given) | .address' "$MNT/$1/json" | sed 's/^0x//' | sort | xargs
}

# symbols PROGRAM PATTERN: the addresses of the functions whose demangled names match.
symbols() {
	nm -C "$1" | grep -E "^[0-9a-f]+ [TtWw] ($2)$" | sed 's/^0*//; s/ .*//' | sort -u | xargs
}

# returns PROGRAM SYMBOL: the addresses of its `ret` instructions.
returns() {
	objdump --disassemble="$2" "$1" | awk '$NF == "ret" { print $1 }' | tr -d : | sort | xargs
}

@test "a qualified or mangled name selects its own functions, with or without DWARF" {
	local program name pattern wanted
	for program in gcc-names clang-names bare-names; do
		mount_tree $program
		while IFS='|' read -r name pattern; do
			wanted=$(symbols $program "$pattern")
			[[ $wanted ]]
			same "$program $name $(addresses "func/$name")" "$program $name $wanted"
			same "$(probes "query/uprobe/$name")" "$(probes "func/$name/uprobe")"
		done <<-'END'
			_ZN4shop5Shelf3addEi|shop::Shelf::add.*
			_ZN4Cart3addEi|Cart::add\(int\)
			Shelf::add|shop::Shelf::add.*
			shop::Shelf::add|shop::Shelf::add.*
			::add|add\(int\)
			Cart::add|Cart::add.*
			Cart::add(const char *, unsigned long)|Cart::add\(char.*
			Cart::size()|Cart::size\(\)
			Cart::size()const|Cart::size\(\) const
			Cart::operator+|Cart::operator\+.*
			Cart::operator()|Cart::operator\(\).*
			Cart::operator<|Cart::operator<.*
			Shelf::Shelf|shop::Shelf::Shelf.*
			Cart::add(Pair<int>*)|Cart::add\(Pair.*
			Box::add|shop::Box<.*>::add.*
			Box<int>::add|shop::Box<int>::add.*
		END
		same "$(probes 'query/uprobe/Cart::*' | wc -l)" "$(symbols $program 'Cart::.*' | wc -w)"
		contains "$(<"$MNT/query/why/Till::size")" "which has 'Cart::size()', 'Cart::size() const'"
		unmount_tree 'has no DWARF'
	done
}

@test "a short name means all of its functions, and why has names that select each" {
	local name count=0
	mount_tree gcc-names
	same "$(probes func/add/uprobe | wc -l)" 8
	while read -r name; do
		same "$name $(probes "func/$name/uprobe" | wc -l)" "$name 1"
		count=$((count + 1))
	done < <(sed -n "s/^this is 8 functions.* too: '\(.*\)'$/\1/p" "$MNT/func/add/why" | sed "s/', '/\n/g")
	same $count 8
	same "$(jq -c '[.sites[].inlined]' "$MNT/func/shop::Till::add/json")" '[true]'
	same "$(readlink "$MNT/func/_Z4shipP5CrateP6Parcel")" ship
	contains "$(<"$MNT/func/Shelf::add/source")" 'n + 10'
	contains "$(<"$MNT/query/uprobe/mine=Shelf::add%return")" 'r:probe/mine '
}

@test "one call is one event, through the variants of a destructor and through a thunk" {
	local program
	for program in gcc-names clang-names; do
		mount_tree $program
		same "$(addresses 'func/Shelf::~Shelf')" "$(nm $program | sed -n 's/^0*\(.*\) . _ZN4shop5ShelfD2Ev$/\1/p')"
		same "$(addresses func/Sack::price)" "$(symbols $program '.*Sack::price.*')"
		unmount_tree
	done
}

@test "a member of a base class is found, unless it is ambiguous or in a virtual base" {
	local program
	for program in gcc-names clang-names; do
		mount_tree $program
		same "$(fields 'func/ship/uprobe,a=crate.serial,b=crate->zone,c=crate.Placed::shade:u8')" \
			'a=+0(%di):s64 b=+16(%di):s64 c=+24(%di):u8'
		same "$(fields 'func/ship/uprobe,a=parcel.zone,b=parcel.Placed::zone,c=parcel.serial')" \
			'a=+48(%si):s64 b=+24(%si):s64 c=+8(%si):s64'
		contains "$(fields func/Sack::price/uprobe,cents)" 'cents=+24(%di):s64'
		contains "$(<"$MNT/func/ship/why,crate.shade")" "name one, as in 'Tagged::shade'"
		contains "$(<"$MNT/func/ship/why,parcel.worth")" "virtual base class 'Insured'"
		[[ ! -e $MNT/func/ship/uprobe,parcel.worth ]]
		contains "$(cut -f 1,3 "$MNT/func/ship/vars,crate")" $'crate.zone\t+16(%di):s64'
		unmount_tree
	done
}

@test "Rust's functions go by their paths and by their symbols, in both schemes" {
	local flags symbol address
	for flags in '' -Csymbol-mangling-version=v0; do
		# shellcheck disable=SC2086
		rustc -g -O $flags -o rust "$FIXTURES/program/namesakes.rs"
		mount_tree rust
		while read -r address _ symbol; do
			same "$(addresses "func/$symbol")" "$(printf %x $((0x$address)))"
		done < <(nm rust | grep 'namesakes.*5count')
		same "$(addresses func/Cart::count)" "$(symbols rust '.*Cart>?::count.*')"
		same "$(addresses func/shop::Shelf::count)" "$(symbols rust '.*Stock>::count.*')"
		same "$(addresses 'func/<Shelf as Stock>::count')" "$(addresses func/Stock::count)"
		same "$(probes func/shop::count/uprobe | wc -l) $(fields 'func/shop::count<u8>/uprobe')" '2 item=%di:u8'
		contains "$(<"$MNT/func/Shelf::count/return/uprobe")" p:probe/
		unmount_tree
	done
}

@test "where an exception can pass, the return instructions are probed, under the same name" {
	mount_tree throwing
	same "$(addresses func/check/return)" "$(returns throwing _Z5checkl)"
	same "$(cut -d ' ' -f 1,3 "$MNT/func/check/return/uprobe" | uniq)" 'p:probe/check__return ret=%ax:s64'
	run -1 grep '^r' "$MNT/func/check/path/uprobe"
	contains "$(<"$MNT/func/forward/return/why")" 'left out: this is a tail call to weigh'
	same "$(addresses func/forward/return)" "$(returns throwing _Z7forwardl)"
	# No exception can come out of these two, although the second ends in a tail call.
	same "$(cut -c 1-2 "$MNT"/func/{twice,harmless}/return/uprobe | xargs)" 'r: r:'
	same "$(fields func/twice/return/uprobe,%exits)" 'ret=%ax:s64'
	unmount_tree
	mount_tree bare-throwing
	same "$(addresses func/_Z5checkl/return)" "$(returns throwing _Z5checkl)"
}

@test "a Go function is entered behind its stack check, and left at its return instructions" {
	local entry
	entry=$(objdump --disassemble=main.descend stacks | awk 'checked { print $1; exit } /jbe/ { checked = 1 }' | tr -d :)
	mount_tree stacks
	same "$(addresses func/main.descend) $(fields func/main.descend/uprobe)" "$entry depth=%ax:s64 tag=%bx:s64"
	same "$(addresses func/main.descend/return)" "$(returns stacks main.descend)"
	same "$(fields 'func/main.(*crate).label/return/uprobe')" 'ret=%ax:s64 ret1_str=%bx:x64 ret1_len=%cx:s64'
	same "$(fields func/main.deferring/return/uprobe,total,ret2 | uniq)" 'total=%bx:s64 ret2=%cx:u8'
	same "$(fields func/main.halve/return/uprobe)" 'ret=%ax:s64 ret1=%bx:u8'
	contains "$(<"$MNT/func/main.pack/return/why")" 'ret: left out: it is in a floating-point register'
	[[ -e $MNT/func/main.part/uprobe ]]
	run -1 grep -h '^r' "$MNT"/func/main.*/{return,path}/uprobe
	unmount_tree
	mount_tree bare-stacks
	same "$(addresses func/main.descend)" "$entry"
	same "$(addresses func/main.descend/return)" "$(returns stacks main.descend)"
}

@test "Go's functions have lines, also where they are inlined" {
	local line
	mount_tree stacks
	contains "$(<"$MNT/func/main.descend/source")" $'    0 *\tfunc descend('
	same "$(marked main.descend 'the bottom')" func/main.descend/line/4
	line=$(grep -n 'halved' "$FIXTURES/program/stacks.go" | cut -d : -f 1)
	same "$(jq -c '[.sites[].inlined]' "$MNT/query/json/stacks.go:$line")" '[false,true]'
	same "$(probes "query/uprobe/stacks.go:$line")" "$(probes func/main.halve/line/1/uprobe)"
}
