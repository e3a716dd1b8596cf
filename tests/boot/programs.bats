#!/usr/bin/env bats
# Programs that move their stacks or throw survive their probes: one boot for each kernel.
# PROBEFS_LONG=1 adds arm64.

load ../lib/helpers
load ../lib/guest

KERNELS=(x86_64-cloud ${PROBEFS_LONG:+arm64})

# furnish FOLDER GOARCH COMPILER
furnish() (
	mkdir -p "$1/probes" && cd "$1" || exit
	GOARCH=$2 go build -o stacks "$FIXTURES/program/stacks.go"
	"$3" -O2 -g -static -o throwing "$FIXTURES/program/throwing.cc"
	"$PROBEFS" -o target_path=/stacks --cat stacks func/main.descend/uprobe,as=entered \
		func/main.descend/return/uprobe,as=left func/main.descend/line/4/uprobe,as=bottom,tag \
		'func/main.(*crate).label/return/uprobe,as=label,ret,length=ret1.len,first=*ret1.str' \
		func/main.pack/return/uprobe,as=pack,serial=packed.serial,weight=packed.weight,count \
		func/main.deferring/return/uprobe,as=deferring,ret,total,ret2 \
		func/main.escaping/return/uprobe,as=escaping \
		func/main.halve/line/1/uprobe,as=halved,number >probes/stacks
	"$PROBEFS" -o target_path=/throwing --cat throwing \
		func/{check,audit,forward,harmless}/return/uprobe >probes/throwing
	"$PROBEFS" -o target_path=/doomed --cat throwing func/check/uprobe,%none | sed 's/^p/r/' >probes/doomed
)

setup_file() {
	local kernel
	need go x86_64-linux-gnu-g++ ${PROBEFS_LONG:+aarch64-linux-gnu-g++}
	for kernel in "${KERNELS[@]}"; do
		case $kernel in
		arm64) furnish "$BATS_FILE_TMPDIR/$kernel" arm64 aarch64-linux-gnu-g++ ;;
		*) furnish "$BATS_FILE_TMPDIR/$kernel" amd64 x86_64-linux-gnu-g++ ;;
		esac
		boot_checks "$kernel" "$kernel" "$BATS_TEST_DIRNAME/guest/programs.sh" "$BATS_FILE_TMPDIR/$kernel"
	done
}

everywhere() {
	local kernel
	for kernel in "${KERNELS[@]}"; do
		passed "$kernel" "$1" || return
	done
}

@test "a Go program whose stack grows gives one event for each call and return" { everywhere go; }
@test "a program that throws gives an event for each call that returns" { everywhere exceptions; }
@test "a true return probe would have killed it" { everywhere return_probe_kills; }
