#!/usr/bin/env bats
# Whether the source is the one that the image was built from.

load ../lib/helpers

QUERY='vfs_read;*file->readable*'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$FIXTURES/sample.c" read.c
}

# build FLAG...: with $CC, if that is set.
build() { build_kernel image x86_64 "$PWD/read.c" -- "$@"; }
show() { "$PROBEFS" --cat image "$@"; }

is_trusted() {
	local functions
	mapfile -t functions < <("$PROBEFS" --ls image func | sed 's|.*|func/&/source|')
	run -0 show "${functions[@]}" query/source/read.c
	contains "$output" 'return -EBADF;'
	same "$(grep -c 'is not the file' <<<"$output")" 0
	contains "$(show "query/kprobe/$QUERY")" ' vfs_read+'
	same "$(show "query/why/$QUERY" | grep -c 'is not the file')" 0
}

is_refused() {
	local listing
	refused 'read.c is not the file that the image was built from' --cat image "query/kprobe/$QUERY"
	for listing in func/vfs_read/source query/source/read.c; do
		run -0 show $listing
		contains "$output" '-o source=DIR'
		contains "$output" ' *'
		same "$(grep -c $'\t' <<<"$output")" 0
	done
}

# is_doubted SIGN
is_doubted() {
	run -0 show func/vfs_read/source
	contains "$output" "$1"
	contains "$output" 'return -EBADF;'
	contains "$(show "query/kprobe/$QUERY")" ' vfs_read+'
	contains "$(show "query/why/$QUERY")" 'vfs_read: may mislead: '
}

@test "the right source is trusted, however it was compiled and whatever its line ends" {
	local flags
	cat >>read.c <<-'END'
		#define GETTER(name) int get_##name(int *from) { return *from; }
		GETTER(first)
		#define old_name new_name
		int old_name(int n)
		{
			/* An apostrophe's here, */ return n + '"' + sizeof("/*"); // and /* here
		}
		int
		on_next_line(int n) { return   2   *   n; }
	END
	for flags in -O2 -O0 -gdwarf-4 -gno-column-info -save-temps; do
		build $flags
		is_trusted
	done
	CC=clang-19 build -gdwarf-5
	is_trusted
	sed -i 's/$/\r/' read.c
	is_trusted
	CC=clang-19 build -gdwarf-5
	sed -i 's/\r$//' read.c
	is_trusted
	build
	sed -i 's/$/\r/' read.c
	is_trusted
}

@test "source whose lines have moved is not shown, and no pattern is matched in it" {
	local flags edit
	for flags in -g -gno-column-info; do
		for edit in 1i// 1d '/return -EBADF;/i\\n' "20,\$d"; do
			echo "$flags $edit"
			cp "$FIXTURES/sample.c" read.c
			build $flags
			sed -i "$edit" read.c
			is_refused
		done
	done
}

@test "a function that is still in its place in a changed file comes with a warning" {
	printf '%s\n' 'int last(int n)' '{' 'return n + 1;' '}' >>read.c
	build
	sed -i '/^int last/i\\n' read.c
	is_doubted 'the image has code where its line'
	contains "$(show func/last/source)" 'last is not declared at its line'
}

@test "a checksum shows a change that moves nothing" {
	CC=clang-19 build -gdwarf-5
	sed -i 's/-EINVAL/-EOTHER/' read.c
	is_doubted 'its checksum differs'
	sed -i 1d read.c
	is_refused
}

@test "what a terminal would act on is shown as text, and a line's end as none" {
	local clean
	build
	clean=$(show func/vfs_read/source)
	sed -i 's/$/\r/' read.c
	same "$(show func/vfs_read/source)" "$clean"
	sed -i 's|return -EBADF;|& /* \x1b]0;t\x07 \xc2\x9b \x9b \r \x7f \xc3\xa9 */|' read.c
	contains "$(show func/vfs_read/source)" '/* \x1b]0;t\x07 \xc2\x9b \x9b \x0d \x7f é */'
	printf '#line 1 "a\\033b\\302\\233c.c"\nint odd(void) { return 1; }\n' >>read.c
	build
	contains "$(show func/odd/source)" 'a?b??c.c:1'
}

@test "a file that is there and cannot be shown comes with the cause" {
	build
	head -c 32M /dev/zero | tr '\0' '\n' >>read.c
	contains "$(show func/vfs_read/source)" 'read.c is larger than 32 MB, which is the limit'
	refused 'is larger than 32 MB' --cat image "query/kprobe/$QUERY"
	printf 'a\0' >read.c
	contains "$(show func/vfs_read/source)" 'read.c is not text'
}
