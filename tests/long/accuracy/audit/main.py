"""Checks the values that line probes record in a seeded sample of a booted kernel's functions.

A pair is one variable at one site. It is wrong if any of its hits is.
"""

import argparse
import functools
import os
import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from ..kernel import guest
from ..kernel.target import Target
from ..kernel.tree import mounted
from ..tools import PROBEFS, Failure, markdown_table
from . import workload
from .invocations import find_invocations
from .judging import Pair, judge
from .plan import Line, Plan

COLUMNS = ["Functions", "Pairs given", "Values checked", "Pairs checked", "Wrong", "Wrong, unwarned"]
LEAST_PAIRS_PER_FUNCTION = 10


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="audit", description=__doc__)
    add = parser.add_argument
    add("kernels", nargs="+", metavar="KERNEL", help="any kernel for x86_64, arm64 or arm")
    add("--probefs", type=Path, default=PROBEFS, metavar="FILE", help="the binary to check")
    add("--seed", type=int, default=1, help="of the sample (%(default)s)")
    add("--functions", type=int, default=400, help="its size for each kernel (%(default)s)")
    add("--only", metavar="FUNCTION,...", help="audit these, not a sample")
    add("--one-in", type=int, default=4000, metavar="N", help="fail if more pairs are wrong (%(default)s)")
    add("--jobs", type=int, default=os.cpu_count(), help="guests at once")
    add("--verbose", action="store_true", help="also count the pairs by their evidence")
    return parser.parse_args()


def make_plans(target: Target, options: argparse.Namespace, folder: Path) -> list[Plan]:
    """One for each boot."""
    calls = workload.count_calls(target, folder)
    names = sorted(name for name in calls if name.isidentifier())
    random.Random(options.seed).shuffle(names)
    with mounted(options.probefs, target) as tree:
        plans = [Plan(tree, calls)]
        for name in options.only.split(",") if options.only else names:
            if sum(len(plan.audited) for plan in plans) == options.functions:
                break
            if len(plans[-1].lines) > guest.PROBES_PER_BOOT:
                plans.append(Plan(tree, calls))
            plans[-1].add(name)
    if not plans[0].audited:
        raise Failure(f"on {target.name}, no function can be audited")
    return plans


def carry_out(files: list[Path], plan: Plan) -> dict[tuple[Line, str], Pair]:
    _, hits = guest.record(plan.target, plan.probes(), workload.COMMAND, files)
    return judge(plan, find_invocations(plan, hits))


def is_warned_of(line: Line, variable: str) -> bool:
    site = line.site.description
    doubts = (each["doubtful"] for each in site["variables"] if each["name"] == variable)
    return bool(site["warnings"]) or any(doubts)


def describe(line: Line, variable: str, pair: Pair) -> str:
    function = line.origins.function
    fetch = line.probe.fetches[line.variables.index(variable)]
    return (
        f"{function.name}:{line.site.line - function.line} {line.site.place} {variable}={fetch} "
        f"is {pair.example} in {pair.wrong} of {pair.checked} hits"
        + (", with a warning" if is_warned_of(line, variable) else "")
    )


def audit(kernel: str, options: argparse.Namespace) -> list[int]:
    """Lists the wrong pairs, and returns a count for each of COLUMNS."""
    target = Target(kernel)
    with TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as guests:
        plans = make_plans(target, options, Path(folder))
        files = workload.files(target, Path(folder))
        results = guests.map(functools.partial(carry_out, files), plans)
        pairs = {key: pair for result in results for key, pair in result.items()}
    wrong = sorted((key for key in pairs if pairs[key].wrong), key=lambda key: key[0].site.address)
    for line, variable in wrong:
        print(kernel, describe(line, variable, pairs[line, variable]), flush=True)
    if options.verbose:
        kinds = Counter(pair.evidence for pair in pairs.values())
        print(kernel, "pairs:", ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
    return [
        sum(len(plan.audited) for plan in plans),
        sum(len(line.variables) for plan in plans for line in plan.lines),
        sum(pair.checked for pair in pairs.values()),
        len(pairs),
        len(wrong),
        sum(not is_warned_of(*key) for key in wrong),
    ]


def check(options: argparse.Namespace) -> bool:
    rows = {kernel: audit(kernel, options) for kernel in options.kernels}
    print(markdown_table(["Kernel", *COLUMNS], [[kernel, *row] for kernel, row in rows.items()]))
    counts = {kernel: dict(zip(COLUMNS, row)) for kernel, row in rows.items()}
    complaints = [
        f"{kernel}: too few pairs were checked"
        for kernel, count in counts.items()
        if count["Pairs checked"] < LEAST_PAIRS_PER_FUNCTION * count["Functions"]
    ]
    wrong, checked = (sum(each[key] for each in counts.values()) for key in ("Wrong", "Pairs checked"))
    if wrong * options.one_in > checked:
        complaints.append(f"{wrong} of {checked:,} pairs are wrong: more than 1 in {options.one_in:,}")
    for complaint in complaints:
        print(complaint)
    return not complaints


def main() -> int:
    try:
        return 0 if check(parse_arguments()) else 1
    except Failure as failure:
        print(f"audit: {failure}", file=sys.stderr)
        return 2
