#!/usr/bin/env bats
# User programs and libraries. tests/boot/witness.bats runs their probes.

load ../lib/helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { unmount_tree; }

# build COMPILER FLAG...: and mount.
build() {
	need "$1"
	"$@" -g -o program "$FIXTURES/program/main.c"
	mount_tree program target_path=/bin/shop
}

# offset_of SYMBOL: in the file, by objdump.
offset_of() { objdump -F --disassemble="$1" program | sed -n "s/.*<$1> (File Offset: \(.*\)):/\1/p"; }

@test "places are file offsets, with and without PIE, and in a library" {
	local flags
	for flags in '-fpie -pie' '-fno-pie -no-pie' '-fpic -shared'; do
		# shellcheck disable=SC2086
		build gcc -O2 $flags
		same "$(<"$MNT/func/sell/uprobe")" \
			"p:probe/sell /bin/shop:$(offset_of sell) price=%di:s32 count=%si:s64"
		same "$(probes func/sell/return/uprobe)" "/bin/shop:$(offset_of sell) ret=\$retval:s32"
		unmount_tree
	done
}

@test "there is uprobe in place of kprobe, and why says what else is missing" {
	build gcc -O2
	same "$(listed all) $(listed func/sell/return) $(listed query)" \
		'uprobe json uprobe vars why json source uprobe vars why'
	contains "$(<"$MNT/func/sell/why")" 'no bootconfig or cmdline'
	refused 'this image has uprobe' --cat program func/sell/kprobe
	contains "$("$PROBEFS" --cat program func/sell/uprobe)" " $PWD/program:0x"
}

@test "the prologue is skipped in unoptimised code, and .eh_frame gives the frame" {
	build gcc -O0
	[[ $(probes func/sell/uprobe) != "/bin/shop:$(offset_of sell) "* ]]
	same "$(fields func/sell/uprobe)" 'price=-20(%bp):s32 count=-32(%bp):s64'
}

@test "unoptimised code keeps its parameters, whatever its first statement" {
	gcc -g -O0 -shared -o entries "$FIXTURES/program/entries.c"
	mount_tree entries
	same "$(fields func/both/uprobe)" 'first=-4(%bp):s32 second=-8(%bp):s32'
	# Its prologue ends at the head of the loop, which would fire in each round.
	same "$(fields func/count_down/uprobe)" 'left=%di:s32'
}

@test "an entry that is the head of a loop has a warning" {
	gcc -g -O2 -fcf-protection=none -shared -o entries "$FIXTURES/program/entries.c"
	mount_tree entries
	contains "$(<"$MNT/func/drain/why")" 'fires in each round'
	contains "$(<"$MNT/func/drain/return/why")" 'fires in each round'
	run -1 grep 'each round' "$MNT/func/both/why"
}

@test "a global is reached by its address, or from the probe's own" {
	local address
	build gcc -O2 -fno-pie -no-pie
	address=$(nm program | awk '$3 == "takings" { print $1 }')
	same "$(fields func/sell/uprobe,takings)" "takings=@$(printf '%#x' $((0x$address))):s32"
	unmount_tree
	build gcc -O2 -fpie -pie
	address=$(nm program | awk '$3 == "takings" { print $1 }')
	same "$(fields func/sell/uprobe,takings)" "takings=+$((0x$address - $(offset_of sell)))(%ip):s32"
	contains "$(<"$MNT/func/sell/return/why,takings")" 'cannot tell where the program was loaded'
}

@test "another architecture, and Thumb code, whose offset has no mode bit" {
	build aarch64-linux-gnu-gcc -O2
	same "$(probes func/sell/uprobe)" "/bin/shop:$(offset_of sell) price=%x0:s32 count=%x1:s64"
	unmount_tree
	build arm-linux-gnueabihf-gcc -O2 -mthumb
	contains "$(<"$MNT/func/sell/why")" "Thumb code"
	contains "$(<"$MNT/func/sell/why")" "/bin/shop:$(offset_of sell) price=%r0:s32"
}

@test "a static marker has its arguments and its reference counter" {
	[[ -e /usr/include/x86_64-linux-gnu/sys/sdt.h ]] || cannot_run "systemtap-sdt-dev is not installed"
	build gcc -O2 -fpie -pie
	same "$(cd "$MNT" && echo sdt/*/*)" sdt/shop/sale
	[[ $(probes sdt/shop/sale/uprobe) =~ ^/bin/shop:0x[0-9a-f]+\((0x[0-9a-f]+)\)\ arg1=%di:s32\ arg2=%si:s64$ ]]
	same $((BASH_REMATCH[1])) $((0x$(readelf -SW program | sed -n 's/.* \.probes *PROGBITS *[0-9a-f]* \([0-9a-f]*\).*/\1/p')))
	same "$(probes query/uprobe/%sdt_shop:sale)" "$(probes sdt/shop/sale/uprobe)"
	same "$(probes query/uprobe/%sale)" "$(probes sdt/shop/sale/uprobe)"
}

@test "the target is taken to be Linux 5.10, unless kernel= names another" {
	gcc -O2 -g -o program "$FIXTURES/program/main.c"
	contains "$("$PROBEFS" --cat program func/sell/why,price:char)" 'Linux 5.10, unless -o kernel='
	contains "$("$PROBEFS" -o kernel=6.12.0-rc1 --cat program func/sell/uprobe,price:char)" ' price=%di:char'
	contains "$("$PROBEFS" -o kernel=6.12 --cat program func/sell/why,count:symstr)" "a program's symbols"
	contains "$("$PROBEFS" -o kernel=4.4 --cat program func/sell/uprobe,count:x)" ' count=%si:u64'
	refused 'from Linux 4.20' -o kernel=4.19 --cat program sdt/shop/sale/uprobe
}

@test "a return probe has a limit of depth, and no slots" {
	build gcc -O2
	contains "$(<"$MNT/func/sell/return/why")" 'inside 64 calls'
	refused 'have no slots' --cat program func/sell/return/uprobe,maxactive=20
	refused 'have no slots' -o maxactive=20 --ls program
}

@test "a marker's operand is read whole, or left out" {
	local compiler operand fetch
	while read -r compiler operand fetch; do
		need "$compiler"
		"$compiler" -g -nostdlib -static -e marked -DOPERAND="\"$operand\"" -o marker "$FIXTURES/program/marker.c"
		[[ $fetch != @* ]] ||
			fetch=@$(printf '%#x' $((0x$(nm marker | awk '$3 == "max" { print $1 }') + ${fetch#@}))):s32
		same "$operand $("$PROBEFS" --cat marker sdt/shop/odd/vars | cut -f 3)" "$operand $fetch"
	done <<-'END'
		gcc                   -4@8(%r8)         +8(%r8):s32
		gcc                   -4@%r8d           %r8:s32
		gcc                   -4@(%r8,%r9,4)    -
		gcc                   -4@8(%r10,%rax)   -
		gcc                   -4@(%rdi,%rsi,4)  -
		gcc                   -4@max            @0
		gcc                   -4@max+4          @4
		gcc                   -4@16             -
		aarch64-linux-gnu-gcc -4@[x0,x1]        -
		s390x-linux-gnu-gcc   -4@0(%r1,%r2)     -
		sparc64-linux-gnu-gcc -4@%o1            %i1:s32
		sparc64-linux-gnu-gcc -4@%i1            -
		powerpc-linux-gnu-gcc -8@3              -
	END
}

@test "a path that a definition cannot hold is withheld, with the cure" {
	gcc -O2 -g -o 'my shop' "$FIXTURES/program/main.c"
	run -1 "$PROBEFS" --cat 'my shop' func/sell/uprobe
	contains "$output" target_path=
}

@test "a probe that has moved past a store gives registers, and no memory" {
	gcc -O2 -g -o program "$FIXTURES/program/locked.c"
	mount_tree program
	jq -e '.sites[0].moved_from' "$MNT/func/bump/json"
	same "$(fields func/bump/uprobe)" 'pointer=%di:x64'
	[[ ! -e $MNT/'func/bump/uprobe,*pointer' ]]
	contains "$(<"$MNT/func/bump/why,*pointer")" 'to after an instruction that may change it'
}

@test "a compressed program has no place until its path on the target is given" {
	gcc -O2 -g -o program "$FIXTURES/program/main.c"
	xz -k program
	run -1 "$PROBEFS" --cat program.xz func/sell/uprobe
	contains "$output" 'with -o target_path='
	same "$("$PROBEFS" -o target_path="$PWD/program" --cat program.xz func/sell/uprobe)" \
		"$("$PROBEFS" --cat program func/sell/uprobe)"
}

@test "an indirect function is probed at its implementations, and never where they are chosen" {
	local compiler
	for compiler in gcc {aarch64,s390x,riscv64}-linux-gnu-gcc; do
		need "$compiler"
		"$compiler" -O2 -g -fpic -shared -nostdlib -o program "$FIXTURES/program/indirect.c"
		mount_tree program
		same "$(probes func/total/uprobe)" "$(probes func/total_{narrow,wide}/uprobe)"
		contains "$(<"$MNT/func/total/why")" 'may mislead: it is an indirect function'
		[[ $compiler != gcc ]] || same "$(probes func/triple/uprobe | cut -d ' ' -f 1 | sort)" \
			"$(printf "$PWD/program:%s\n" "$(offset_of triple.default)" "$(offset_of triple.avx2)" | sort)"
		unmount_tree
	done
	strip program
	run -1 "$PROBEFS" --cat program func/total/uprobe
	contains "$output" 'install the debug symbols'
}

@test "a versioned symbol goes by its plain name, and a library warns of its callers' exceptions" {
	echo 'OLD {}; NEW {} OLD;' >versions
	gcc -O2 -g -fpic -shared -DVERSIONED -Wl,--version-script=versions -o program "$FIXTURES/program/indirect.c"
	mount_tree program
	same "$(cd "$MNT/func" && readlink count count@OLD retired | xargs)" 'new_count old_count old_retired'
	same "$(probes query/uprobe/count)" "$(probes func/new_count/uprobe)"
	contains "$(<"$MNT/func/each/return/why")" 'with %exits among the values'
	contains "$(<"$MNT/func/each/return/uprobe,%exits")" 'p:probe/each__return__'
	run -1 grep exception "$MNT/func/new_count/return/why"
}

@test "every function that libc exports is there, with its debug symbols" {
	local libc
	libc=$(gcc -print-file-name=libc.so.6)
	dpkg -s libc6-dbg &>/dev/null || cannot_run "libc6-dbg is not installed"
	mount_tree "$libc"
	same "$(nm -D "$libc" | sed -n 's/^[0-9a-f]* [TWi] \([^@]*\).*/\1/p' | while read -r name; do
		[[ -d $MNT/func/$name ]] || echo "$name"
	done)" ''
	contains "$(fields func/fopen/uprobe)" filename=
	(($(probes func/memcpy/uprobe | wc -l) > 1))
	contains "$(<"$MNT/func/malloc/return/uprobe")" r:probe/
	contains "$(<"$MNT/func/_setjmp/return/why")" 'its own return address'
}

@test "MiniDebugInfo adds its functions to the exported ones" {
	gcc -O2 -g -fpic -shared -o program "$FIXTURES/program/indirect.c"
	objcopy --only-keep-debug program whole
	objcopy -S --keep-symbol=total_narrow --keep-symbol=total_wide --remove-section=.comment whole mini
	xz mini
	objcopy -S --add-section .gnu_debugdata=mini.xz program stripped
	local wanted
	wanted=$("$PROBEFS" -o target_path=/p --cat program func/total/uprobe | cut -d ' ' -f 1,2)
	rm whole program
	same "$("$PROBEFS" -o target_path=/p --cat stripped func/total/uprobe 2>/dev/null)" "$wanted"
	echo damaged >mini.xz
	objcopy --update-section .gnu_debugdata=mini.xz stripped
	run -1 "$PROBEFS" --cat stripped func/total_wide/uprobe
	contains "$output" '(.gnu_debugdata) is damaged'
}

# follow_advice POINT: does as the notes in its `vars` say, and prints each value that this gives.
follow_advice() {
	local name fetch note value
	while IFS=$'\t' read -r name _ fetch _ note; do
		[[ $fetch == - ]] || continue
		[[ ! $note =~ write\ it\ as\ \'([^\']*) ]] || name=${BASH_REMATCH[1]}
		case $note in
		*"':x'"*) value=$name:x ;;
		*":x' gives"*) value=${note#*\'} value=${value%%\'*} ;;
		*"':x8["*) value=$name${note#*"such as '"} value=${value%%\'*} ;;
		*'ask for it by name'*) value=$name ;;
		*'name an element'*) value="${name}[0]" ;;
		*'name its members'*)
			cut -f 3,5 "$1/vars,$name" | grep -qE "^[^-]|:x|name (its|an)|by name" ||
				fail "no member of $name at $1" || return
			continue
			;;
		*) continue ;;
		esac
		[[ -e $1/uprobe,$value ]] || fail "$(<"$1/why,$value")" "after: $note" || return
		echo "$value"
	done <"$1/vars"
}

@test "advice on a value that cannot be given works when it is followed" {
	local level point
	for level in -O0 -O2; do
		gcc $level -g -shared -o program "$FIXTURES/program/advice.c"
		mount_tree program
		for point in "$MNT"/func/{scale,average}/{,line/*/}; do
			follow_advice "$point" >>followed
		done
		unmount_tree
	done
	contains "$(<followed)" factor:x
	contains "$(<followed)" 'kept:x8[16]'
}
