"""Runs a command in a booted kernel with probes armed, and brings back their hits.

Under emulation a definition takes ten milliseconds, and more if it names a symbol. So all probes at
one address become one kprobe, placed by that address. Its hit is handed to them in the kernel's
order, the reverse of their definition, and each boot shows that this is the kernel's order. Kprobes
whose fields have the same types share an event, in which a constant tells them apart. The trace
leaves the guest as the raw pages of its buffer.
"""

import base64
import functools
import gzip
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..tools import HARNESS, ROOT, Failure, run
from .target import Target

RECORDER = ROOT / "tests/fixtures/recorder"
BOOT_ARGS = "nokaslr oops=panic rcupdate.rcu_expedited=1 lsm=capability cgroup_disable=memory"
SCRIPT = """
echo 0 >$T/tracing_on
echo counter >$T/trace_clock
echo {buffer_kb} >$T/buffer_size_kb
{arm}
echo 1 >$T/tracing_on
{command}
echo 0 >$T/tracing_on
grep -q '^overrun: 0' $T/per_cpu/cpu0/stats || echo 'failed: events were lost'
echo packed:
/recorder {job} | gzip -1 | base64
"""
CHECK_ORDER = """
printf 'p:order/first %s\\np:order/second %s\\n' {address:#x} {address:#x} >>$T/kprobe_events
echo 1 | tee $T/events/order/enable >$T/tracing_on
realpath . >/dev/null
echo 0 | tee $T/events/order/enable >$T/tracing_on
grep -m 1 -E 'first|second' $T/trace | grep -q second || echo 'failed: probes fire in another order'
: >$T/trace
"""
ARM_PROBES = """
echo 0 2>/dev/null >/proc/sys/debug/kprobes-optimization
/recorder define </definitions
for id in $T/events/oracle/r*/id; do [ ! -e $id ] || echo return event $(cat $id); done
echo 1 >$T/events/oracle/enable || echo 'failed: the probes cannot be enabled'
"""
# The kernel compares each new probe with all others of its event.
PROBES_PER_EVENT = 500
# Each probe slows the next one's definition, on x86 most of all. A boot is cheaper.
PROBES_PER_BOOT = 6000
RETURN_SLOTS = 64

PAGE_SIZE = 4096
LONG_RECORD, PADDING = 0, 29  # kinds of record; those between are lengths, those above are times
IN_HARDIRQ, IN_SOFTIRQ, IN_NMI = 0x08, 0x10, 0x40


@dataclass(eq=False)
class Probe:
    address: int
    fetches: Sequence[str] = ()  # each FETCH:TYPE, of a plain number
    is_return: bool = False

    @functools.cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(fetch.rpartition(":")[2] for fetch in self.fetches)


class Record(NamedTuple):
    event: int
    pid: int
    in_interrupt: bool
    payload: bytes


class Hit(NamedTuple):
    probe: Probe
    pid: int
    in_interrupt: bool
    values: list[int]  # unsigned
    caller: int  # for a return probe


def bits_of(type_name: str) -> int:
    return int(type_name[1:])


def combine(probes: Sequence[Probe]) -> Probe:
    fetches = {fetch for probe in probes for fetch in probe.fetches}
    by_type = sorted(fetches, key=lambda fetch: fetch[::-1])
    return Probe(probes[0].address, by_type, probes[0].is_return)


def definitions(kprobes: Sequence[Probe]) -> Iterator[str]:
    events: dict[tuple[object, ...], int] = {}
    for number, probe in enumerate(kprobes):
        shape = (probe.is_return, probe.types, number // PROBES_PER_EVENT)
        event = events.setdefault(shape, len(events))
        head = f"r{RETURN_SLOTS}:oracle/r{event}" if probe.is_return else f"p:oracle/p{event}"
        fields = "".join(f" v{index}={fetch}" for index, fetch in enumerate(probe.fetches))
        yield f"{head} {probe.address:#x} number=\\{number}:u32{fields}\n"


def read_values(kprobe: Probe, payload: bytes, position: int) -> dict[str, int]:
    values = {}
    for fetch, type_name in zip(kprobe.fetches, kprobe.types):
        start, position = position, position + bits_of(type_name) // 8
        values[fetch] = int.from_bytes(payload[start:position], "little")
    return values


def read_records(pages: bytes, word_size: int) -> Iterator[Record]:
    for page in range(0, len(pages), PAGE_SIZE):
        position = page + 8 + word_size
        end = position + struct.unpack_from("<H", pages, page + 8)[0]
        while position < end:
            kind, length = pages[position] & 31, int.from_bytes(pages[position + 4 : position + 8], "little")
            if kind > PADDING:
                position += 8
                continue
            start = position + (8 if kind == LONG_RECORD else 4)
            position += 4 + (length if kind in (LONG_RECORD, PADDING) else 4 * kind)
            if kind != PADDING:
                event, flags, pid = struct.unpack_from("<HBxi", pages, start)
                # x86 takes a breakpoint as an NMI, which hides whether it was in a hard interrupt.
                in_hardirq = flags & (IN_HARDIRQ | IN_NMI) == IN_HARDIRQ
                in_interrupt = in_hardirq or bool(flags & IN_SOFTIRQ)
                yield Record(event, pid, in_interrupt, pages[start + 8 : position])


def boot(kernel: str, script: str, files: Sequence[Path], *settings: str) -> tuple[str, bytes]:
    """Returns what the script prints before `packed:`, and what it packs after that."""
    with TemporaryDirectory() as folder:
        Path(folder, "script").write_text(script)
        environment = [f"BOOT_ARGS={BOOT_ARGS}", "BOOT_S=900", *settings]
        output = run("env", *environment, HARNESS / "boot", kernel, Path(folder, "script"), *files)
    text, _, packed = output.partition("packed:\n")
    if complaints := re.findall(r"failed: .*", text):
        raise Failure(f"on {kernel}: " + "\n".join(complaints[:20]))
    return text, gzip.decompress(base64.b64decode(packed))


def trace(target: Target, files: Sequence[Path], **blanks: object) -> tuple[str, bytes]:
    with TemporaryDirectory() as folder:
        recorder = target.compile(RECORDER, Path(folder))
        return boot(target.name, SCRIPT.format(**blanks), [recorder, *files])


def count_function_calls(target: Target, command: str, files: Sequence[Path]) -> str:
    """A line for each function that the command calls: an address in it, and how often."""
    arm = "echo function >$T/current_tracer || echo failed: there is no function tracer"
    return trace(target, files, arm=arm, command=command, job="count", buffer_kb=200_000)[1].decode()


def record(
    target: Target, probes: Sequence[Probe], command: str, files: Sequence[Path]
) -> tuple[str, list[Hit]]:
    """Returns the command's output, and the hits of the probes if defined in this order."""
    sharing: dict[tuple[int, bool], list[Probe]] = {}
    for probe in probes:
        sharing.setdefault((probe.address, probe.is_return), []).append(probe)
    groups = list(sharing.values())
    kprobes = [combine(group) for group in groups]
    with TemporaryDirectory() as folder:
        listing = Path(folder, "definitions")
        listing.write_text("".join(definitions(kprobes)))
        arm = CHECK_ORDER.format(address=target.symbols.system_call("getcwd")) + ARM_PROBES
        text, pages = trace(target, [listing, *files], arm=arm, command=command, job="drain", buffer_kb=50_000)
    return_events = set(map(int, re.findall(r"^return event (\d+)", text, re.MULTILINE)))
    word = target.machine.word_size
    hits = []
    for event, pid, in_interrupt, payload in read_records(pages, word):
        position = word * (2 if event in return_events else 1)
        caller = int.from_bytes(payload[position - word : position], "little")
        number = int.from_bytes(payload[position : position + 4], "little")
        values = read_values(kprobes[number], payload, position + 4)
        for probe in reversed(groups[number]):
            own = [values[fetch] for fetch in probe.fetches]
            hits.append(Hit(probe, pid, in_interrupt, own, caller))
    return text, hits
