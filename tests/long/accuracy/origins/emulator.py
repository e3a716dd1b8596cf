"""Holds rebuilt paths against QEMU's own log of the instructions that a boot without probes ran."""

import os
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from ..exits.calls import COMMAND, PROGRAM, read_results
from ..kernel import guest
from ..kernel.statements import Function
from ..tools import Failure, Json, read_json
from .judging import Verdict, calls_of
from .recording import MARK_POINTS, Kernel, Seen, compile_program

READY = "@ready"
WIDEST_GAP = 8192

Sites = dict[int, list[int]]  # for each address, the lines that begin there, in order


def sites_of(point: Json) -> Sites:
    """Of the lines of which lines/ gives every site."""
    sites: Sites = {}
    partial = {site["positions"][0]["line"] for site in point["sites"] if not site["given"]}
    for site in sorted(point["sites"], key=lambda site: int(site["view"])):
        if site["positions"][0]["line"] not in partial:
            sites.setdefault(int(site["address"], 16), []).append(site["positions"][0]["line"])
    return sites


def filter_for(addresses: set[int]) -> str:
    """QEMU holds each instruction against each range in turn, so there must be few."""
    ranges: list[list[int]] = []
    for address in sorted(addresses):
        if ranges and address - ranges[-1][1] < WIDEST_GAP:
            ranges[-1][1] = address
        else:
            ranges.append([address, address])
    return ",".join(f"{first:#x}..{last:#x}" for first, last in ranges)


def start_logging(console: Path, monitor: Path, has_ended: Event) -> None:
    """Once the guest is up: a whole boot would take hours in single steps."""
    while not has_ended.wait(0.1):
        if console.exists() and READY.encode() in console.read_bytes():
            monitor.write_text("singlestep on\nlog exec,nochain\n")
            return


def boot_and_log(kernel: Kernel, addresses: set[int], log: Path) -> str:
    console, monitor, has_ended = log.with_name("console"), log.with_name("monitor"), Event()
    for end in ".in", ".out":
        os.mkfifo(monitor.with_suffix(end))
    Thread(target=start_logging, args=(console, monitor.with_suffix(".in"), has_ended)).start()
    arguments = f"QEMU_ARGS=-monitor pipe:{monitor} -D {log} -dfilter {filter_for(addresses)}"
    script = f"echo {READY}; sleep 5\n{COMMAND}\necho packed:\ngzip </dev/null | base64\n"
    program = compile_program(kernel, PROGRAM, log.parent)
    try:
        return guest.boot(kernel.name, script, [program], arguments, f"BOOT_LOG={console}")[0]
    finally:
        has_ended.set()


def log_instructions(kernel: Kernel, addresses: Iterable[int], mark: int) -> dict[str, list[int]]:
    """For each call, the addresses that it ran, near these."""
    with TemporaryDirectory() as name:
        log = Path(name, "log")
        output = boot_and_log(kernel, {*addresses, mark}, log)
        ran: list[int] = []
        for line in log.open():
            # An interrupt may come between the log's line and the instruction.
            if line.startswith("Stopped execution"):
                ran.pop()
            elif found := re.match(r"Trace .*\[\w+/(\w+)/", line):
                ran.append(int(found[1], 16))
    names = list(read_results(output))
    marks = [index for index, address in enumerate(ran) if address == mark]
    if len(marks) != 2 * len(names):
        raise Failure(f"QEMU's log has {len(marks)} marks for {len(names)} calls")
    return {name: ran[start + 1 : end] for name, start, end in zip(names, marks[::2], marks[1::2])}


def judge_by_emulator(kernel: Kernel, explained: dict[str, tuple[Function, Seen]], verdict: Verdict) -> None:
    functions = list(dict.fromkeys(function for function, _ in explained.values()))
    points = read_json(kernel.image, [f"func/{function.name}/lines/json" for function in functions])
    sites = {function: sites_of(point) for function, point in zip(functions, points, strict=True)}
    mark = next(
        int(site["address"], 16)
        for path in MARK_POINTS
        for point in read_json(kernel.image, [f"{path}/json"], may_fail=True)
        for site in point["sites"]
        if site["given"]
    )
    ran = log_instructions(kernel, (address for each in sites.values() for address in each), mark)
    for name, (function, seen) in explained.items():
        told = sorted(calls_of(seen, function), key=lambda each: int(each.get("nanoseconds", 0)))
        if not told or not all(each["complete"] for each in told):
            continue
        # Each round of a `rep` instruction is logged.
        truth = [line for address, _ in groupby(ran[name]) for line in sites[function].get(address, [])]
        whole = {line for lines in sites[function].values() for line in lines}
        lines = (line for each in told for line in each["lines"] if line["function"] == function.name)
        rebuilt = [line["line"] for line in lines if line["line"] in whole]
        verdict.counts["emulated"] += 1
        if rebuilt != truth:
            verdict.counts["unlike emulated"] += 1
            verdict.findings.append(f"unlike QEMU's log: {name} {function.name} {rebuilt}, not {truth}")
