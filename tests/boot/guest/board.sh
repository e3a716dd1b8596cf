# A board with an ssh server, which runs until it is switched off.
# shellcheck shell=sh

for module in virtio_pci virtio_net md4; do modprobe $module; done
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
mkdir -p /etc/dropbear
echo root:x:0:0::/root:/bin/sh >/etc/passwd
chmod -R go-w /root
mkfifo /switch
/usr/local/bin/dropbear -R -s -E -P /tmp/dropbear.pid
cat /switch
