"""Checks that the events of lines/ are true, under some hundred system calls in booted kernels."""

import argparse
import os
import sys
from pathlib import Path

from ..kernel.target import Target, source_of
from ..tools import PROBEFS, Failure, markdown_table, percent
from . import judging
from .calls import SUCCESS, Call
from .judging import Verdict, judge
from .observing import Observation, observe
from .table import read_table, write_table
from .truth import find_truth

SERIES = "6.1"
LEAST_FAILING_CALLS = 150
MOST_FALSE_EXITS = 0.02
LEAST_EXITS_SHOWN = 0.8
MOST_MOVED = 0.005  # the compiler does move some statements
HEADING = ["Kernel", "Failing calls", "With a false exit", "Exit or guard shows", "Exit shows"]
HEADING += ["Reversed at one address", "Else out of order", "Statements run", "Shown", "False"]
HEADING += ["Missed", "Functions not judged"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="exits", description=__doc__)
    add = parser.add_argument
    add("kernels", nargs="*", metavar="KERNEL", help=f"a {SERIES} kernel for x86_64, arm64 or arm")
    add("--probefs", type=Path, default=PROBEFS, metavar="FILE", help="the binary to check")
    add("--short", action="store_true", help="judge only the functions in the table of known exits")
    add("--write-table", action="store_true", help="renew that table from the logging kernel")
    add("--only", metavar="FUNCTION,...", help="arm only these, and list the events of each call")
    add("--verbose", action="store_true", help="also list the functions that were not judged")
    add("--jobs", type=int, default=os.cpu_count(), help="compilers or guests at once")
    options = parser.parse_args()
    if options.short and options.write_table or not (options.kernels or options.write_table):
        parser.error("name a KERNEL, or use --write-table without --short")
    return options


def list_findings(target: Target, verdict: Verdict, is_verbose: bool) -> None:
    def order(finding: judging.Finding) -> tuple[int, str, int]:
        return judging.KINDS.index(finding.kind), finding.function.name, finding.line

    for finding in sorted(verdict.findings, key=order):
        kind, function, line, place, remark = finding
        if kind != judging.NOT_JUDGED or is_verbose:
            names = verdict.findings[finding]
            calls = " ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
            print(
                f"{target.name} {kind}: {function.name}:{line - function.line} {place}",
                f"`{target.source.quote(function.file, line)}`",
                *filter(None, [remark]),
                f"[{calls}]",
            )


def share(part: int, whole: int) -> str:
    return f"{part:,} ({percent(part, whole)})"


def summarize(kernel: str, calls: list[Call], verdict: Verdict) -> tuple[list[object], list[str]]:
    """A row of the table, and the limits that were missed."""
    counts = verdict.counts
    failing = {call.name for call in calls if call.result != SUCCESS}
    misled = len(verdict.calls_with(judging.FALSE_EXIT) & failing)
    reversals, moves = verdict.occurrences(judging.REVERSED), verdict.occurrences(judging.MOVED)
    false = verdict.occurrences(judging.FALSE_EXIT, judging.FALSE_LINE)
    unjudged = verdict.occurrences(judging.NOT_JUDGED)
    row: list[object] = [
        kernel,
        counts["failing"],
        share(misled, counts["failing"]),
        share(counts["exit or guard shows"], counts["known exits"]),
        share(counts["exit shows"], counts["known exits"]),
        share(reversals, counts["steps"]),
        share(moves, counts["steps"]),
        counts["ran"],
        share(counts["true"], counts["ran"]),
        share(false, counts["true"] + false),
        share(verdict.occurrences(judging.MISSED), counts["ran"]),
        share(unjudged, counts["functions"] + unjudged),
    ]
    limits = {
        "too few calls were judged": counts["known exits"] < LEAST_FAILING_CALLS,
        "too few functions were judged": counts["functions"] < 3 * unjudged,
        "too many calls show a false exit": misled > MOST_FALSE_EXITS * counts["failing"],
        "too few exits show": counts["exit or guard shows"] < LEAST_EXITS_SHOWN * counts["known exits"],
        "too many lines are out of order": reversals + moves > MOST_MOVED * counts["steps"],
    }
    return row, [f"{kernel}: {complaint}" for complaint, applies in limits.items() if applies]


def check(options: argparse.Namespace) -> bool:
    calls = read_table(source_of(SERIES)) if options.short else find_truth(options.jobs)
    if options.write_table:
        write_table(calls)
    functions = dict.fromkeys(function for call in calls for function in call.paths)
    rows, complaints = [], []
    for kernel in options.kernels:
        target = Target(kernel)
        if target.series != SERIES:
            raise Failure(f"{kernel} is not a {SERIES} kernel")
        if options.only:
            chosen = [each for each in functions if each.name in options.only.split(",")]
            list_events(calls, observe(options.probefs, target, chosen, options.jobs))
            continue
        verdict = judge(calls, observe(options.probefs, target, functions, options.jobs))
        list_findings(target, verdict, options.verbose)
        row, missed_limits = summarize(kernel, calls, verdict)
        rows.append(row)
        complaints += missed_limits
    if rows:
        print(markdown_table(HEADING, rows), *complaints, sep="\n")
    return not complaints


def list_events(calls: list[Call], observation: Observation) -> None:
    for call in calls:
        for function in filter(observation.given.__contains__, call.paths):
            seen = observation.calls[call.name]
            print(f"{call.name}: {function.name}, {seen.result}")
            for path in call.paths[function]:
                print("  ran  ", *(line - function.line for line in path))
            print("  fired", *(site.line - function.line for site in seen.fired[function]))


def main() -> int:
    try:
        return 0 if check(parse_arguments()) else 1
    except Failure as failure:
        print(f"exits: {failure}", file=sys.stderr)
        return 2
