# Several builds of the sample kernel. Load after helpers.
# shellcheck shell=bash

id_of() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }

# build_tiny_module OUT [FLAG...]
build_tiny_module() {
	gcc -O2 -g -fno-pic -nostdlib -r -Wl,--build-id '-DNAME="tiny"' "${@:2}" -o "$1" \
		"$FIXTURES/module/tiny.c"
}

# For setup_file: FIRST is for x86_64, with the module tiny.ko beside it, and SECOND for arm64.
build_two_kernels() {
	export FIRST=$BATS_FILE_TMPDIR/first SECOND=$BATS_FILE_TMPDIR/second FIRST_ID SECOND_ID
	build_kernel "$FIRST" x86_64 sample.c
	build_kernel "$SECOND" arm64 sample.c -- '-DKERNEL_RELEASE="6.2.0-second"'
	build_tiny_module "$BATS_FILE_TMPDIR/tiny.ko"
	FIRST_ID=$(id_of "$FIRST") SECOND_ID=$(id_of "$SECOND")
}

# with_id IMAGE NUMBER OUT: a copy whose build id begins with that number.
with_id() {
	python3 - "$1" "$(id_of "$1")" "$2" >"$3" <<-'PYTHON'
		import sys
		old = bytes.fromhex(sys.argv[2])
		new = int(sys.argv[3]).to_bytes(4, "big") + old[4:]
		sys.stdout.buffer.write(open(sys.argv[1], "rb").read().replace(old, new))
	PYTHON
}
