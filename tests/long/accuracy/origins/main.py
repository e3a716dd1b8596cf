"""Checks the origins and the lines that --explain gives for failing calls in booted kernels."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from ..exits.calls import Call
from ..exits.table import TABLE, read_row
from ..kernel.statements import Function
from ..kernel.target import source_of
from ..tools import PROBEFS, Failure, markdown_table, percent
from . import recording
from .emulator import judge_by_emulator
from .judging import CANDIDATES, EXACT, NOTHING, WRONG, Verdict, judge
from .values import judge_values, scopes_of, without_lines

LEAST_EXACT = 0.9
HEADING = ["Kernel", "Failing calls", "Origin exact", "Candidates", "None", "Wrong", "With a gap"]
HEADING += ["Statements shown", "False lines", "Tests with a way", "False ways"]


VALUES_HEADING = ["Kernel", "Paths", "Unlike their lines' events", "Parameters with a value"]
VALUES_HEADING += ["Variables with a value", "Values checked", "False values"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="origins", description=__doc__)
    add = parser.add_argument
    add("kernels", nargs="+", metavar="KERNEL")
    add("--probefs", type=Path, default=PROBEFS, metavar="FILE", help="the binary to check")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth function")
    add("--table", type=Path, default=TABLE, metavar="FILE", help="the known exits")
    add("--source", action="store_true", help="let --explain read the kernel's source")
    add("--values", action="store_true", help="record lines/ too, and judge the values")
    add("--emulator", action="store_true", help="also compare with QEMU's log; not for arm")
    add("--keep", type=Path, metavar="DIR", help="keep the traces there, and reuse those that fit")
    add("--jobs", type=int, default=os.cpu_count(), help="guests at once")
    return parser.parse_args()


def known_calls(kernel: recording.Kernel, options: argparse.Namespace) -> list[Call]:
    """Those whose function has the same source in this kernel as in the logging one."""
    rows = [row for row in options.table.read_text().splitlines() if not row.startswith("#")]
    calls = [call for row in rows if (call := read_row(row, source_of(kernel.series)))]
    functions = list(dict.fromkeys(function for call in calls for function in call.paths))
    return [call for call in calls if call.exit and call.exit.function in functions[:: options.every]]


def check(name: str, options: argparse.Namespace, folder: Path) -> Verdict:
    kernel = recording.describe(name)
    calls = known_calls(kernel, options)
    functions = dict.fromkeys(function for call in calls for function in call.paths)
    points = ["path", "lines"] if options.values else ["path"]
    paths = [path for function in functions for path in recording.paths_of(function, points)]
    explained: dict[str, tuple[Function, recording.Seen]] = {}
    verdict = Verdict()
    source = f",source={source_of(kernel.series).folder}" if options.source else ""
    explain_options = recording.OPTIONS + source

    def trace_of(batch: list[str]) -> tuple[list[str], Path]:
        trace = folder / f"{name}-{recording.digest(batch)}"
        if not trace.exists():
            trace.write_text(recording.record(options.probefs, kernel, batch))
        return batch, trace

    with ThreadPoolExecutor(options.jobs) as guests:
        definitions = recording.definitions_of(options.probefs, kernel, paths)
        for batch, trace in guests.map(trace_of, recording.batches(kernel, definitions)):
            seen = recording.explain(options.probefs, kernel, trace, explain_options)
            armed = {recording.function_of(line) for line in batch}
            if options.values:
                bare = recording.explain(options.probefs, kernel, without_lines(trace), explain_options)
            for call in calls:
                if not (call.exit and call.exit.function.name in armed and call.name in seen):
                    continue
                judge(call, seen[call.name], verdict)
                explained[call.name] = call.exit.function, seen[call.name]
                if options.values and seen[call.name].result == call.result:
                    scopes = scopes_of(kernel, call.exit.function)
                    judge_values(call, seen[call.name], bare[call.name], scopes, verdict)
    if options.emulator:
        judge_by_emulator(kernel, explained, verdict)
        print(name, f"{verdict.counts['unlike emulated']} of {verdict.counts['emulated']} paths differ from QEMU's log")
    return verdict


def row_of(name: str, verdict: Verdict) -> list[object]:
    counts = verdict.counts
    return [
        name,
        counts["calls"],
        percent(counts[EXACT], counts["calls"]),
        *(counts[grade] for grade in (CANDIDATES, NOTHING, WRONG, "gaps")),
        percent(counts["shown"], counts["statements"]),
        counts["false lines"],
        percent(counts["ways told"], counts["tests"]),
        counts["false ways"],
    ]


def row_of_values(name: str, verdict: Verdict) -> list[object]:
    counts = verdict.counts
    return [
        name,
        *(counts[kind] for kind in ("paths", "other paths")),
        *(percent(counts[f"{kind} given"], counts[kind]) for kind in ("parameters", "variables")),
        *(counts[kind] for kind in ("values checked", "false values")),
    ]


def main() -> int:
    options = parse_arguments()
    rows, rows_of_values, is_good = [], [], True
    try:
        with TemporaryDirectory() as scratch:
            for name in options.kernels:
                verdict = check(name, options, options.keep or Path(scratch))
                print(*(f"{name} {finding}" for finding in sorted(verdict.findings)), sep="\n")
                rows.append(row_of(name, verdict))
                rows_of_values.append(row_of_values(name, verdict))
                counts = verdict.counts
                is_good &= not counts["false values"]
                is_good &= not counts[WRONG] and counts[EXACT] >= LEAST_EXACT * counts["calls"] > 0
    except Failure as failure:
        print(f"origins: {failure}", file=sys.stderr)
        return 2
    print(markdown_table(HEADING, rows))
    if options.values:
        print("", markdown_table(VALUES_HEADING, rows_of_values), sep="\n")
    return 0 if is_good else 1
