#!/usr/bin/env bats
# Type units, split DWARF and .dwp files: each must give the tree of the same code's plain DWARF.

load ../lib/helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# build COMPILER FLAG...: a library, and the .dwo files that those flags ask for.
build() {
	local compiler
	read -ra compiler <<<"$1"
	rm -f ./*.dw[op]
	"${compiler[@]}" -c -O2 -g -fPIC "${@:2}" "$FIXTURES"/units/{first,second}.c
	gcc -shared -nostdlib -o library first.o second.o
}

# digest [OPTION...]: members, a cast to the other unit's type, an enumerator, and every location.
digest() {
	"$PROBEFS" "$@" --cat library func/{stock,restock,weigh,scaled,checked}/lines/{uprobe,vars} \
		'func/stock/uprobe,shelf.top.weight,own.mood,c=((struct label *)opaque).colour' \
		'func/stock/filter,w==WILD,w=shelf.count' 2>&1
}

# plain COMPILER VERSION: sets EXPECTED.
plain() {
	build "$1" -gdwarf-"$2"
	EXPECTED=$(digest)
	contains "$EXPECTED" '=+8(+8(%di)):s32'
	contains "$EXPECTED" 'c=+2(%dx):s16'
	contains "${EXPECTED// /}" w==70
}

is_plain() { diff <(echo "$EXPECTED") <(digest "$@"); }

# Clang makes type units only for C++.
@test "type units, in the image, in .dwo files and in a .dwp" {
	local compiler version types
	need llvm-dwp-19 dwp
	for compiler in gcc 'clang-19 -x c++ -fstandalone-debug'; do
		for version in 4 5; do
			plain "$compiler" $version
			build "$compiler" -gdwarf-$version -fdebug-types-section
			readelf -wi library | grep -q 'Type Offset'
			is_plain
			for types in -fdebug-types-section -fno-debug-types-section; do
				echo "$compiler $version $types"
				build "$compiler" -gdwarf-$version -gsplit-dwarf $types
				is_plain
				# GNU's knows no DWARF 5, and LLVM's never ends on GCC's.
				[[ $compiler$version != gcc5 ]] || continue
				llvm-dwp-19 -o llvm.out ./*.dwo
				((version == 5)) || dwp -o gnu.out ./*.dwo
				rm ./*.dwo
				mv llvm.out library.dwp
				is_plain
				((version == 5)) || { mv gnu.out library.dwp && is_plain; }
			done
		done
	done
}

@test "a module has a section for each type unit" {
	local version
	for version in 4 5; do
		gcc -c -O2 -gdwarf-$version -fdebug-types-section -fno-pic -mcmodel=kernel \
			"$FIXTURES"/units/{first,second}.c
		echo 'const char name[] __attribute__((section(".modinfo"))) = "name=shelf";' | gcc -c -x c -o name.o -
		ld -r -o shelf.ko first.o second.o name.o
		run -0 "$PROBEFS" --cat shelf.ko func/stock/kprobe,w=shelf.top.weight
		same "${output#* }" 'shelf:stock+0 w=+8(+8(%di)):s32'
	done
}

@test "split files are found anywhere below debuginfo=, packed or not, and never another build's" {
	need llvm-dwp-19
	build gcc -gdwarf-4 -gsplit-dwarf -O1
	mkdir -p store/{a,z/z}
	llvm-dwp-19 -o stale.out ./*.dwo
	mv ./*.dwo store/a
	plain gcc 4
	build gcc -gdwarf-4 -gsplit-dwarf
	llvm-dwp-19 -o whole.out ./*.dwo
	llvm-dwp-19 -o half.out first.dwo
	mv ./*.dwo store/z/z
	xz store/z/z/first.dwo
	is_plain -o debuginfo=store

	cp stale.out library.dwp
	contains "$(digest)" 'first.dwo was not found, and '"$PWD"'/library.dwp: is from another build'
	contains "$(digest -o debuginfo=store/a)" 'first.dwo: is from another build'
	cp whole.out store/a/any.dwp
	is_plain -o debuginfo=store/a
	is_plain -o debuginfo=store/a/any.dwp

	objcopy --remove-section .debug_info.dwo whole.out library.dwp
	contains "$(digest)" 'library.dwp: has no units'
	cp half.out library.dwp
	contains "$(digest)" '1 split unit cannot be read'
	cp store/z/z/second.dwo .
	is_plain
}

@test "clang's ways to spare addresses" {
	local way
	plain clang-19 5
	for way in Form Expressions Ranges; do
		build clang-19 -gdwarf-5 -mllvm -minimize-addr-in-v5=$way
		[[ $way != Form ]] || llvm-dwarfdump-19 --debug-abbrev library | grep -q LLVM_addrx_offset
		is_plain
		build clang-19 -gdwarf-5 -gsplit-dwarf -mllvm -minimize-addr-in-v5=$way
		is_plain
	done
}

# nest DEPTH: a variable that is shadowed at that depth, and a function after it.
nest() {
	local level
	{
		echo 'int deep(int n) { int v = n;'
		for ((level = 0; level < $1; level++)); do echo "{ int v$level = n;"; done
		printf '%s\n' 'short v = 1;' 'n += v; /* innermost */'
		for ((level = 0; level < $1; level++)); do printf '}'; done
		printf '%s\n' 'return n; }' 'int after(int given) { return given; }'
	} >nest.c
	gcc -g -shared -nostdlib -fno-toplevel-reorder -o library nest.c
}

@test "blocks are followed as deep as the limit, and past it the limit is named" {
	nest 511
	run -0 "$PROBEFS" --cat library 'query/uprobe/deep;*innermost* v'
	[[ $output == p:*' v='*:s16 ]]
	nest 512
	run -0 "$PROBEFS" --cat library func/{deep,after}/uprobe
	contains "${lines[0]}" 'some of its DWARF is nested more than 512 deep, which is the limit'
	[[ ${lines[1]} != *n=* && ${lines[2]} == *' given='* ]]
}

@test "a version or a form that is not read is not called damage" {
	build clang-19 -gdwarf-5 -mllvm -minimize-addr-in-v5=Form
	objcopy --dump-section .debug_info=info --dump-section .debug_abbrev=abbrev library
	printf '\6' | dd of=info bs=1 seek=4 conv=notrunc status=none
	objcopy --update-section .debug_info=info library newer
	run -0 "$PROBEFS" --cat newer func/weigh/uprobe
	contains "${lines[0]}" 'is of version 6, and the newest that is read is 5'
	contains "${lines[1]}" ' extra='
	LC_ALL=C sed -i 's/\x81\x40/\x87\x40/g' abbrev
	objcopy --update-section .debug_abbrev=abbrev library odd
	run -0 "$PROBEFS" --cat odd arch
	same "${#lines[@]}" 2
	contains "${lines[0]}" 'has the attribute form 0x2007, which is unknown'
}
