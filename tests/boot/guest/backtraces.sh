# shellcheck shell=sh
# Prints a trace with a stack, the stack of a task, and a warning, each after a heading.
# On arm, the stack of a probe that has become a jump ends in that probe's own code.
sysctl -qw debug.kprobes-optimization=0 2>/dev/null
cat /probes >>"$T/kprobe_events"
echo stacktrace >"$T/events/probe/vfs_rmdir/trigger"
echo 1 >"$T/options/sym-offset"
echo 1 >"$T/events/probe/enable"
rmdir /bin 2>/dev/null
echo '== trace'
cat "$T/trace"

echo '== stack'
cat /proc/self/stack

# The kernel copies all of this write into one block, and warns that none is so large.
dmesg -c >/dev/null
dd if=/dev/zero of=/proc/irq/default_smp_affinity bs=40M count=1 2>/dev/null
echo '== warning'
dmesg
