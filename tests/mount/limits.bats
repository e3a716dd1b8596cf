#!/usr/bin/env bats
# What lies past a limit is refused by that limit's name, and never called absent or damaged.

load ../lib/helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

build() { gcc -g -shared -nostdlib -o library "$@" unit.c; }
show() { "$PROBEFS" --cat library "$@" 2>&1; }

@test "variables at a line: a later one still hides its namesake, and no global stands in" {
	{
		echo 'int late; int many(void) {'
		seq -f 'int v%.0f = 0;' 1024
		printf '%s\n' 'int late = 1; { short v1 = 2;' 'return v1 + late; } }'
	} >unit.c
	build
	[[ $(show 'query/uprobe/many;return* v1') == *' v1='*:s16 ]]
	contains "$(show 'query/why/many;return* late')" 'the first 1024 variables here, which is the limit'
}

@test "sites of a point, and paths of a query" {
	seq 500001 | sed 's/.*/.type f&, @function; f&: ret/' >many.s
	gcc -shared -nostdlib -Wl,-z,noexecstack -o library many.s
	run -0 show 'query/why/f*' 'query/why/f1????*%path' 'query/uprobe/f50000?'
	contains "$output" 'more than 500000 sites'
	contains "$output" 'the paths of more than 10000 functions'
	same "$(grep -c ^p: <<<"$output")" 2
}

@test "lines that a note names for a variable" {
	{
		echo 'int use(int); void often(void) { int last;'
		for _ in {1..120}; do printf '%s\n' 'last = use(0);' 'use(last);' 'use(1);'; done
		echo '}'
	} >unit.c
	build -O2
	contains "$(show func/often/line/3/why)" "at lines $(seq -s ', ' 2 3 299) and 20 more"
}

@test "typedefs around a type" {
	local level
	{
		echo 'typedef int t1;'
		for ((level = 1; level < 32; level++)); do echo "typedef t$level t$((level + 1));"; done
		echo 'int typed(t31 within, t32 past) { return within + past; }'
	} >unit.c
	build
	[[ $(show func/typed/uprobe) == *' within='*:s32 ]]
	contains "$(show func/typed/why)" 'more than 31 typedefs and qualifiers, which is the limit'
}

@test "line numbers" {
	printf '%s\n' '#line 262141' 'int far(int n)' '{' 'n++;' 'n *= 3;' 'return n; }' >unit.c
	build
	contains "$(show query/uprobe/far:2)" ' n='
	contains "$(show query/why/far:3)" 'past line 262143 of its file, which is the limit'
	contains "$(show query/why/unit.c:262144)" 262143
}

@test "folders below debuginfo=" {
	echo 'int one(int n) { return n; }' >unit.c
	build
	install -D library "store/$(seq -s / 32)/whole"
	strip -g library
	contains "$(show -o debuginfo=store arch)" '/32: is not searched, since the limit is 32 directories deep'
	mv store/1/2 nearer
	contains "$(show -o debuginfo=nearer func/one/uprobe)" ' n='
}

@test "a compressed section's size" {
	local offset
	seq -f 'int variable%.0f;' 100 >unit.c
	build -gz=zlib
	offset=$(readelf -SW library | sed -n 's/.*\.debug_info *PROGBITS *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
	printf '\2' | dd of=library bs=1 seek=$((0x$offset + 12)) conv=notrunc status=none
	refused '.debug_info unpacks to more than 4096 MiB, which is the limit' --cat library arch
}

@test "make names a library that is missing or too old, before it compiles anything" {
	mkdir Zydis
	printf '%s\n' 'Name: fuse3' 'Description: old' 'Version: 3.10.5' >fuse3.pc
	printf '#define %s\n' 'ZYDIS_VERSION 0x3000200000000' 'ZYDIS_VERSION_MAJOR(v) ((v) >> 48)' \
		>Zydis/Zydis.h
	try_make() { MAKEFLAGS='' make -s -C "$ROOT" BUILD="$PWD/out" "$@"; }
	try_make check-libraries
	PKG_CONFIG_PATH=$PWD run -2 try_make
	contains "${lines[0]}" 'needs libfuse 3.12 or later, and this is 3.10.5'
	run -2 try_make CPPFLAGS="-I$PWD"
	contains "${lines[0]}" 'needs Zydis 4 or later'
	PKG_CONFIG_LIBDIR=$PWD run -2 try_make
	contains "$output" 'needs the headers of libelf'
	[[ ! -e out ]]
}
