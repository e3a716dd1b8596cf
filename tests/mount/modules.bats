#!/usr/bin/env bats
# Modules: found, unpacked, relocated and let go. tests/boot/modules.bats loads real ones.

load ../lib/helpers

SUBMIT='p:probe/a_b__tiny_submit a_b:tiny_submit+0 request=%di:x64 times=%si:s32'

# build_module OUT NAME [ARCH [FLAG...]]
build_module() {
	local tools
	read -ra tools < <("$LIB/build-kernel" --tools "${3:-x86_64}")
	mkdir -p "$(dirname "$1")"
	"${tools[0]}" -O2 -g -fno-pic -ffreestanding -fno-asynchronous-unwind-tables -nostdlib -r \
		-Wl,--build-id "-DNAME=\"$2\"" "${@:4}" -o "$1" "$FIXTURES/module/tiny.c"
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_kernel vmlinux x86_64 sample.c
	build_module a-b.ko a_b
	export KERNEL=$PWD/vmlinux MODULE=$PWD/a-b.ko
}

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
	mkdir modules
}

teardown() { unmount_tree "${EXPECTED_LOG:-}"; }

submit() { "$PROBEFS" --cat "$@" module/a_b/func/tiny_submit/kprobe; }

@test "a module has a tree of its own, under either spelling" {
	cp "$MODULE" modules
	mount_tree "$KERNEL" modules=modules
	same "$(listed module) $(listed module/a-b)" 'a_b all build-id file func query'
	same "$(<"$MNT/module/a_b/func/tiny_submit/kprobe")" "$SUBMIT"
	same "$(grep __tiny_submit "$MNT/module/a_b/all/kprobe")" "$SUBMIT"
	same "$(probes 'module/a_b/query/kprobe/a_b:tiny_submit+0 request->flags')" \
		'a_b:tiny_submit+0 request_flags=+8(%di):s32'
	same "$(probes module/a_b/func/tiny_count/kprobe,%none | sed 's/+.*//' | sort | xargs)" \
		'a_b:tiny_elsewhere a_b:tiny_submit'
	contains "$(<"$MNT/module/a_b/func/tiny_init/why")" 'freed once the module is loaded'
}

@test "a query at the kernel's root finds a module's function" {
	cp "$MODULE" modules
	mount_tree "$KERNEL" modules=modules
	cd "$MNT/query"
	same "$(cat kprobe/{,a_b:,a-b:}tiny_submit | sort -u)" "$SUBMIT"
	same "$(probes 'query/kprobe/tiny_s*')" "${SUBMIT#* }"
	same "$(cat {.,../module/a_b/query}/source/tiny_submit | grep -c counts)" 2
	contains "$(<why/tiny_submti)" "did you mean 'tiny_submit'?"
	contains "$(<why/a_c:tiny_submit)" "did you mean 'a_b'?"
	contains "$(<why/tiny_submit@tini.c)" "did you mean 'tiny.c'?"
	contains "$(<why/vfs_read:count)" "expected a line's number"
	refused 'see module/a_b/func/' -o "modules=$BATS_TEST_TMPDIR/modules" --cat "$KERNEL" func/tiny_submit
	refused "did you mean 'a_b'?" -o "modules=$BATS_TEST_TMPDIR/modules" --ls "$KERNEL" module/a_c
}

@test "a function that several modules have needs its module's name" {
	cp "$MODULE" modules
	build_module modules/other.ko other
	xz modules/other.ko
	refused 'is in 2 modules (a_b, other); choose one: a_b:tiny_submit' \
		-o modules=modules --cat "$KERNEL" query/kprobe/tiny_submit
	contains "$("$PROBEFS" -o modules=modules --cat "$KERNEL" query/kprobe/other:tiny_submit)" ' other:tiny_submit+0 '
}

@test "a module's init function is given to who will load it afterwards" {
	run -1 "$PROBEFS" --cat "$MODULE" query/kprobe/tiny_init
	contains "$output" 'ask with %loading'
	same "$("$PROBEFS" --cat "$MODULE" func/tiny_init/{,return/}kprobe,%loading 'query/kprobe/tiny_init %loading' |
		cut -d ' ' -f 2 | xargs)" 'a_b:tiny_init+0 a_b:tiny_init+0 a_b:tiny_init+0'
	contains "$("$PROBEFS" --cat "$MODULE" func/tiny_init/why,%loading)" 'only while the module is not loaded'
}

@test "a module alone is an image" {
	same "$("$PROBEFS" --cat "$MODULE" func/tiny_submit/kprobe release)" "$SUBMIT"$'\n6.1.0-fixture'
	contains "$("$PROBEFS" --cat "$MODULE" "func/tiny_submit/kprobe,\$arg2")" ' arg2=%si:x64'
	refused "no 'char' type" --cat "$MODULE" func/tiny_submit/kprobe,times:char
	contains "$("$PROBEFS" -o kernel=6.6 --cat "$MODULE" func/tiny_submit/kprobe,times:char)" :char
	refused 'came with Linux 4.12' -o kernel=4.9 --cat "$MODULE" func/tiny_submit/return/kprobe,maxactive=20
}

@test "each architecture's relocations are applied" {
	local arch
	for arch in i386 arm arm64 ppc ppc64le s390x mipsel riscv64 sh sparc64 parisc arc; do
		build_module $arch.ko a_b $arch
		run -0 "$PROBEFS" --cat $arch.ko func/tiny_{submit,elsewhere}/kprobe func/tiny_count/kprobe,%none
		[[ ${lines[0]} =~ \ a_b:tiny_submit\+[08]\ request=.*\ times= && ${lines[1]} =~ \ a_b:tiny_elsewhere\+[08]\ value= &&
			${#lines[@]} -eq 4 ]] || fail "on $arch:" "$output"
	done
}

@test "compressed and signed modules" {
	need xz zstd
	local tool
	{ cat "$MODULE" && head -c 400 /dev/urandom && echo '~Module signature appended~'; } >signed
	for tool in gzip:gz xz:xz zstd:zst; do
		rm -f modules/*
		${tool%:*} -c signed >"modules/a-b.ko.${tool#*:}"
		same "$(submit -o modules=modules "$KERNEL")" "$SUBMIT"
	done
}

@test "modules are found in a build tree, and in an installed one with its debug twin" {
	install -D "$KERNEL" build/vmlinux
	install -D "$MODULE" build/drivers/a-b.ko
	touch build/modules.order
	same "$(submit build/vmlinux)" "$SUBMIT"

	local below=lib/modules/6.1.0-fixture/kernel
	install -D "$KERNEL" root/usr/lib/debug/boot/vmlinux-6.1.0-fixture
	mkdir -p root/{,usr/lib/debug/}$below
	objcopy --strip-debug "$MODULE" root/$below/a-b.ko
	objcopy --only-keep-debug "$MODULE" root/usr/lib/debug/$below/a-b.ko
	same "$(submit root/usr/lib/debug/boot/vmlinux-*)" "$SUBMIT"
}

@test "a module of another kernel is reported, and hides no other" {
	EXPECTED_LOG='built for another kernel|ELF'
	cp "$MODULE" modules
	build_module modules/old.ko old x86_64 '-DRELEASE="5.10.0"'
	echo 'no module' >modules/junk.ko
	mount_tree "$KERNEL" modules=modules
	contains "$(listed module/old)" why
	contains "$(listed module/junk)" why
	contains "$(<"$MNT/module/old/why")" '(5.10.0, not 6.1.0-fixture)'
	find "$MNT/module" -name kprobe | grep -q a_b
	run -1 "$PROBEFS" -o modules=modules --cat "$KERNEL" module/old/func/tiny_first/kprobe
	contains "$output" 'built for another kernel'
}

@test "a module is opened on first use, and idle ones are let go" {
	local number
	for number in {1..30}; do cp "$MODULE" "modules/copy$number.ko"; done
	mount_tree "$KERNEL" modules=modules
	opened() { find "/proc/$MNT_PID/fd" -lname '*.ko' | wc -l; }
	ls -l "$MNT/module" >/dev/null
	same "$(opened)" 0
	same "$(cat "$MNT"/module/*/func/tiny_first/kprobe | wc -l)" 30
	(($(opened) <= 8))
	same "$(fields module/copy1/func/tiny_submit/kprobe,times)" 'times=%si:s32'
}
