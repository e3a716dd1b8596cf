"""Checks that uprobes from probefs record true values, on generated programs in booted kernels."""

import argparse
import itertools
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from ..tools import Failure, markdown_table, percent
from .blame import Judge
from .building import Truth, build, find_truth, target_of
from .generator import generate
from .guest import Run, boot
from .matching import Tally, compare
from .probes import find_requests

HEADING = ["Kernel", "Build", "Values", "Wrong: ours", "Wrong: compiler's", "Variables given"]
HEADING += ["Passes", "Missed", "Extra"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="witness", description=__doc__)
    parser.add_argument("kernels", nargs="+", metavar="KERNEL", help="see tests/lib/kernels.bash")
    parser.add_argument("--seed", type=int, default=1, help="of the first program (%(default)s)")
    parser.add_argument("--programs", type=int, default=4, help="how many (%(default)s)")
    parser.add_argument("--compilers", default="gcc,clang-19", help="(%(default)s)")
    parser.add_argument("--levels", default="O0,O2", help="of optimisation (%(default)s)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave programs and traces there")
    parser.add_argument("--verbose", action="store_true", help="list what is not our fault too")
    return parser.parse_args()


def make_runs(kernel: str, truths: list[Truth], options: argparse.Namespace, folder: Path) -> list[Run]:
    def make_run(choice: tuple[Truth, str, str]) -> Run:
        truth, compiler, level = choice
        built = build(truth, target_of(kernel), compiler, level, folder)
        return Run(built, find_requests(built))

    choices = itertools.product(truths, options.compilers.split(","), options.levels.split(","))
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(make_run, choices))


def judge_run(kernel: str, run: Run, is_verbose: bool) -> Counter[str]:
    tally = Tally()
    compare(run, tally)
    remarks = tally.oddities if is_verbose else []
    if tally.mismatches:
        judge = Judge(run.build)
        for mismatch in tally.mismatches:
            reason = judge.our_fault(mismatch)
            tally.counts["ours" if reason else "compiler's"] += 1
            if reason or is_verbose:
                remarks.append(f"{mismatch}: {f'OURS: {reason}' if reason else 'as the DWARF says'}")
    for remark in dict.fromkeys(remarks):
        print(f"{kernel} {remark}", file=sys.stderr)
    return tally.counts


def table_row(kernel: str, name: str, counts: Counter[str]) -> list[object]:
    return [
        kernel,
        name,
        *(counts[key] for key in ("values", "ours", "compiler's")),
        percent(counts["given"], counts["in scope"]),
        *(counts[key] for key in ("passes", "missed", "extra")),
    ]


def witness(options: argparse.Namespace, folder: Path) -> bool:
    seeds = range(options.seed, options.seed + options.programs)
    truths = [find_truth(generate(seed), folder) for seed in seeds]
    totals: dict[tuple[str, str], Counter[str]] = {}
    for kernel in options.kernels:
        (folder / kernel).mkdir(exist_ok=True)
        runs = make_runs(kernel, truths, options, folder / kernel)
        boot(kernel, runs, folder / kernel)
        for run in runs:
            key = (kernel, f"{run.build.compiler} -{run.build.level}")
            totals.setdefault(key, Counter()).update(judge_run(kernel, run, options.verbose))
    print(markdown_table(HEADING, [table_row(*key, counts) for key, counts in totals.items()]))
    return all(counts["values"] and not counts["ours"] for counts in totals.values())


def main() -> int:
    options = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).resolve()
            folder.mkdir(parents=True, exist_ok=True)
            return 0 if witness(options, folder) else 1
    except Failure as failure:
        print(f"witness: {failure}", file=sys.stderr)
        return 2
