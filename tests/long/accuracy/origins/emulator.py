"""Holds rebuilt paths against QEMU's own log of the instructions that a boot without probes ran."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from ..exits.calls import COMMAND, PROGRAM, read_results
from ..kernel import guest
from ..kernel.statements import Function
from ..tools import Failure, read_json
from .judging import Verdict, calls_of
from .recording import MARK_POINTS, Kernel, Seen, compile_program

Sites = dict[int, list[int]]  # for each address, the lines that begin there, in order


def sites_of(kernel: Kernel, function: Function) -> Sites:
    """Of the lines of which lines/ gives every site."""
    (point,) = read_json(kernel.image, [f"func/{function.name}/lines/json"])
    sites: Sites = {}
    partial = {site["positions"][0]["line"] for site in point["sites"] if not site["given"]}
    for site in sorted(point["sites"], key=lambda site: int(site["view"])):
        if site["positions"][0]["line"] not in partial:
            sites.setdefault(int(site["address"], 16), []).append(site["positions"][0]["line"])
    return sites


def log_instructions(kernel: Kernel, addresses: Iterable[int], mark: int) -> dict[str, list[int]]:
    """For each call, those of the addresses that it ran."""
    with TemporaryDirectory() as name:
        log, ranges = Path(name, "log"), ",".join(f"{address:#x}+1" for address in {*addresses, mark})
        arguments = f"QEMU_ARGS=-singlestep -d exec,nochain -D {log} -dfilter {ranges}"
        script = f"{COMMAND}\necho packed:\ngzip </dev/null | base64\n"
        output, _ = guest.boot(kernel.name, script, [compile_program(kernel, PROGRAM, Path(name))], arguments)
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
    sites = {function: sites_of(kernel, function) for function, _ in explained.values()}
    mark = next(
        int(site["address"], 16)
        for path in MARK_POINTS
        for point in read_json(kernel.image, [f"{path}/json"], may_fail=True)
        for site in point["sites"]
        if site["given"]
    )
    ran = log_instructions(kernel, (address for each in sites.values() for address in each), mark)
    for name, (function, seen) in explained.items():
        told = calls_of(seen, function)
        if not told or not all(each["complete"] for each in told):
            continue
        truth = [line for address in ran[name] for line in sites[function].get(address, [])]
        whole = {line for lines in sites[function].values() for line in lines}
        lines = (line for each in told for line in each["lines"] if line["function"] == function.name)
        rebuilt = [line["line"] for line in lines if line["line"] in whole]
        verdict.counts["emulated"] += 1
        if rebuilt != truth:
            verdict.counts["unlike emulated"] += 1
            verdict.findings.append(f"unlike QEMU's log: {name} {function.name} {rebuilt}, not {truth}")
