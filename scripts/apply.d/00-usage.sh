#!/bin/sh
# Put probefs's definitions into the kernel that they were made for, and into no other.
#
# It works in two steps. The first reads the tree and writes a plan: definitions, and the build ids
# that they depend on. The second acts on the plan, here or at the other end of an ssh connection.
#
# It is one file because it is copied to targets that have only busybox. That file is made by
# "make scripts/apply" from the parts in scripts/apply.d: edit those.
#
# shellcheck disable=SC2016 # awk programs and remote commands are quoted whole
set -fu

usage() {
	cat <<'USAGE'
usage: apply ACTION [OPTION...] WHAT... [-- COMMAND...]
       apply time FUNCTION [--by VALUE] [OPTION...] [-- COMMAND...]
       apply why [--errno E] [--in FUNCTION] [--runs N] [--ssh HOST] -- COMMAND...

Loads probe definitions from a probefs tree into a running kernel, here or over ssh.

  why         find the line of the kernel at which COMMAND fails; runs it up to 3 times
  trace       add the events, show them until Ctrl-C or the end of COMMAND, and remove
              them again; with a COMMAND, only that command is traced
  time        show how long the calls of FUNCTION take, until Ctrl-C or the end of COMMAND
  add         define the events, and leave them disabled
  remove      delete the events (--all: every one that apply has added)
  list        show the events' states (with no WHAT: every one that apply has added)
  save        print the definitions with their build id, as a file for add or trace
  bootconfig  print a bootconfig that traces the events during boot
  cmdline     print kernel arguments that do the same
  snapshot    describe the running kernel in the file WHAT (- for stdout), which probefs
              can mount in place of the kernel's image

WHAT is a function                 vfs_read
     or a directory of the tree    func/vfs_read/return
     or a file of definitions      func/vfs_read/kprobe,count   saved.txt   - (stdin)
     or perf probe's syntax        'vfs_read:7 count'
     or a file of queries          with a function or a query on each line
     or, for trace, a tracepoint   skb:kfree_skb   'events/sched/*'

  --filter F     keep only the hits that match: 'count > 4096', 'ret == -EACCES'
  --trigger T    set a trigger; may be repeated: stacktrace, 'hist:keys=count'
  --system-wide  with a COMMAND: also trace kernel workers, interrupts and other processes
  --by VALUE     with time: a histogram for each value of a parameter, a member or ret
  --explain      with trace: show source lines and calls, as probefs --explain does
  --save FILE    with trace: also write the events to FILE, for probefs --explain
  --errno E      with why: the error to look for, such as EINVAL
  --in FUNCTION  with why: look only at this function and its callees, in one run
  --runs N       with why: run COMMAND at most N times
  --enable       with add: enable the events
  --buffer KB    the size of each CPU's buffer, for trace, time, why, bootconfig and cmdline
  --ssh HOST     act on HOST, which needs only a shell; $PROBEFS_SSH sets the ssh command
  --tree DIR     the mounted tree (default: $PROBEFS_TREE, or the tree that contains this
                 script or the current directory)
  --cache FILE   look functions up in a saved all/kprobe, gzipped or not
  --force        continue even if a build id differs or cannot be read
  --replace      change or remove an event of the same name that someone else defined
  --root DIR     look for /sys, /proc and /run under DIR
USAGE
}
