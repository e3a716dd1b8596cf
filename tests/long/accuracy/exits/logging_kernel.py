"""Builds a small x86_64 kernel in which each statement logs its own line before it runs.

The log owes nothing to debug info or to the optimiser. The changed copies of the C files are put in
the object folder, where make finds them before the originals.
"""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ..kernel.statements import Function, SourceTree, Statement
from ..tools import ROOT, Failure, kernel_folder, run

# The kernel of the harness whose machine and busybox this one borrows.
MACHINE = "x86_64"
LOGGER = ROOT / "tests/fixtures/exits/logger.c"
LOGGER_HOST = "kernel/sys.c"

# Allocators, the scheduler, locks and clocks are not here: their way depends on the moment.
LOGGED = """
    fs/*.c fs/notify/inotify/*.c fs/ramfs/*.c ipc/*.c kernel/futex/*.c security/commoncap.c
    kernel/capability.c kernel/cred.c kernel/exit.c kernel/fork.c kernel/groups.c kernel/kcmp.c
    kernel/nsproxy.c kernel/pid.c kernel/ptrace.c kernel/reboot.c kernel/signal.c kernel/sys.c
    kernel/time/itimer.c kernel/time/posix-timers.c kernel/time/time.c
    mm/fadvise.c mm/madvise.c mm/memfd.c mm/mincore.c mm/mlock.c mm/mmap.c mm/mprotect.c
    mm/mremap.c mm/msync.c mm/process_vm_access.c mm/readahead.c mm/shmem.c mm/util.c
    net/socket.c net/core/datagram.c net/core/scm.c net/core/sock.c net/core/dev_ioctl.c
    net/ipv4/af_inet.c net/ipv4/datagram.c net/ipv4/inet_connection_sock.c net/ipv4/ip_sockglue.c
    net/ipv4/tcp.c net/ipv4/udp.c net/netlink/af_netlink.c net/unix/af_unix.c
    fs/proc/base.c fs/proc/fd.c fs/proc/proc_sysctl.c kernel/sysctl.c kernel/user_namespace.c
    lib/kstrtox.c lib/nlattr.c net/core/dev.c net/core/filter.c net/core/rtnetlink.c
    net/ipv4/arp.c net/ipv4/devinet.c net/ipv4/fib_frontend.c net/ipv4/fib_semantics.c
    net/ipv4/igmp.c net/ipv4/ip_options.c net/ipv4/sysctl_net_ipv4.c
"""
OPTIONS = """
    64BIT EXPERT SMP CC_OPTIMIZE_FOR_SIZE UNWINDER_GUESS KERNEL_GZIP PRINTK BUG TTY SERIAL_8250
    SERIAL_8250_CONSOLE BINFMT_ELF BINFMT_SCRIPT BLK_DEV_INITRD DEVTMPFS PROC_FS PROC_SYSCTL SYSFS
    MULTIUSER SHMEM TMPFS TMPFS_XATTR TMPFS_POSIX_ACL FUTEX POSIX_TIMERS HIGH_RES_TIMERS EPOLL
    EVENTFD SIGNALFD TIMERFD INOTIFY_USER FILE_LOCKING FHANDLE AIO ADVISE_SYSCALLS KCMP BASE_FULL
    CROSS_MEMORY_ATTACH SYSVIPC POSIX_MQUEUE NAMESPACES UTS_NS IPC_NS PID_NS NET_NS USER_NS
    SECURITY SECURITY_NETWORK SECURITY_PATH PREEMPT_VOLUNTARY NET UNIX INET
"""

# A word of the log is a file's number, a line, and one of these. logger.c agrees.
STATEMENT, ENTER, LEAVE, MARK = range(4)
# Logging keeps some small functions from being inlined, and BUILD_BUG() counts on that.
PREAMBLE = """unsigned log_step(unsigned word);
void log_leave(unsigned *entered);
#undef compiletime_assert
#define compiletime_assert(condition, message) do {} while (0)
#line 1
"""


def pack(file_number: int, line: int, kind: int) -> int:
    return file_number << 18 | line << 2 | kind


def unpack(word: int) -> tuple[int, int, int]:
    return word >> 18, word >> 2 & 0xFFFF, word & 3


def logged_files(tree: SourceTree) -> list[str]:
    paths = (path for pattern in LOGGED.split() for path in tree.folder.glob(pattern))
    return sorted(str(path.relative_to(tree.folder)) for path in paths)


def insertions_in(parent: Statement, file_number: int) -> Iterator[tuple[int, str]]:
    for statement in parent.parts:
        step = f"log_step({pack(file_number, statement.line, STATEMENT)})"
        if statement.kind == "test":
            if statement.words[0] == "while":
                yield statement.tokens[1].offset + 1, f"{step}, "
        elif statement.is_action:
            # The second form stays one statement, and needs no closing brace.
            text = f"{step}; " if parent.kind == "block" else f"if ({step}, 0); else "
            yield statement.tokens[0].offset, text
        yield from insertions_in(statement, file_number)


def insertions(function: Function, file_number: int) -> Iterator[tuple[int, str]]:
    entry = f"log_step({pack(file_number, function.line, ENTER)})"
    frame = f"unsigned log_frame __attribute__((cleanup(log_leave))) = {entry};"
    yield function.body.tokens[0].offset + 1, frame
    yield from insertions_in(function.body, file_number)


def with_logging(tree: SourceTree, file: str, file_number: int) -> str:
    source = tree.text(file)
    pieces, copied = [PREAMBLE], 0
    for function in tree.functions(file).values():
        for offset, text in insertions(function, file_number):
            pieces += [source[copied:offset], text]
            copied = offset
    return "".join([*pieces, source[copied:], LOGGER.read_text() if file == LOGGER_HOST else ""])


def compile_kernel(tree: SourceTree, copies: dict[str, str], objects: Path, jobs: int) -> Path:
    for file, text in copies.items():
        copy = objects / file
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not copy.exists() or copy.read_text(encoding="latin-1") != text:
            copy.write_text(text, encoding="latin-1")
    wanted = [f"CONFIG_{option}=y" for option in OPTIONS.split()]
    (objects / "options").write_text("\n".join(wanted) + "\n")
    make = ["make", "-s", f"-j{jobs}", "-C", str(tree.folder), f"O={objects}", "ARCH=x86_64"]
    make += ["CROSS_COMPILE=x86_64-linux-gnu-", "KCFLAGS=-w"]
    # Dead code that logging has kept may call what is not configured.
    make += ["LD=x86_64-linux-gnu-ld --warn-unresolved-symbols"]
    run(*make, f"KCONFIG_ALLCONFIG={objects}/options", "allnoconfig")
    if dropped := set(wanted) - set((objects / ".config").read_text().split()):
        raise Failure(f"Kconfig dropped {' '.join(sorted(dropped))}")
    run(*make, "-k", "bzImage")
    return objects / "arch/x86/boot/bzImage"


def build(tree: SourceTree, jobs: int) -> Path:
    """Returns a cache for the harness, in which MACHINE is the logging kernel."""
    files = logged_files(tree)
    copies = {file: with_logging(tree, file, number) for number, file in enumerate(files)}
    recipe = hashlib.sha256(repr((copies, OPTIONS.split())).encode()).hexdigest()
    lender = kernel_folder(MACHINE)
    cache = lender.parent / "logging"
    folder = cache / MACHINE
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(cache, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ready = folder / ".ready"
        if not ready.exists() or ready.read_text() != recipe:
            print("exits: building the logging kernel, which takes minutes", file=sys.stderr)
            shutil.copy(compile_kernel(tree, copies, cache / "objects", jobs), folder / "image")
            shutil.copy(lender / "busybox", folder)
            ready.write_text(recipe)
    finally:
        os.close(lock)
    return cache
