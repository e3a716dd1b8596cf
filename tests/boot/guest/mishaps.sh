# Prepares a board for the everyday failures of why.bats.
# shellcheck shell=sh
set -e
modprobe -a loop vfat nls_cp437
ip link set lo up
mkdir -p /tmp/full/file /tmp/plain /tmp/one /tmp/two /tmp/fat /tmp/small /tmp/ro
mount -t tmpfs one /tmp/one
mount -t tmpfs -o size=4k small /tmp/small
mount -t tmpfs -o ro ro /tmp/ro
mkdir /tmp/one/inner
mount -t tmpfs inner /tmp/one/inner
touch /tmp/one/file
ln -s loop /tmp/loop
dd if=/dev/zero of=/tmp/zeros bs=1M count=2 2>/dev/null
cp /tmp/zeros /tmp/fat.img
cp /tmp/zeros /tmp/good.img
mkdosfs /tmp/fat.img
mkdosfs /tmp/good.img
losetup /dev/loop0 /tmp/fat.img
losetup /dev/loop1 /tmp/zeros
losetup /dev/loop2 /tmp/good.img
mkdir /tmp/good
modprobe nls_cp437
mount -t vfat -o iocharset=cp437 /dev/loop2 /tmp/good
