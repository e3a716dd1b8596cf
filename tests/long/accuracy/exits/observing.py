"""Makes the calls on a kernel with `lines/` of some functions armed, and sorts the hits by call."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ..kernel import guest
from ..kernel.guest import Probe
from ..kernel.statements import Function
from ..kernel.target import Target
from ..kernel.tree import Site, mounted
from ..tools import Failure
from .calls import COMMAND, PROGRAM, read_results

Sites = dict[Function, list[Site]]


@dataclass
class SeenCall:
    result: str
    entries: Counter[Function] = field(default_factory=Counter)
    fired: Sites = field(default_factory=lambda: defaultdict(list))


@dataclass
class Observation:
    given: Sites  # for each function that the image has
    calls: dict[str, SeenCall]


def record_batch(
    target: Target, program: Path, given: Sites, entered: Sites, functions: list[Function]
) -> dict[str, SeenCall]:
    entries = {Probe(site.address): each for each in functions for site in entered[each]}
    lines = {Probe(site.address): (each, site) for each in functions for site in given[each]}
    mark = Probe(target.symbols.system_call("ioprio_get"))
    output, hits = guest.record(target, [mark, *lines, *entries], COMMAND, [program])

    calls = {name: SeenCall(result) for name, result in read_results(output).items()}
    marks = [index for index, hit in enumerate(hits) if hit.probe is mark]
    if len(marks) != 2 * len(calls):
        raise Failure(f"the trace has {len(marks)} marks for {len(calls)} calls")
    for call, start, end in zip(calls.values(), marks[::2], marks[1::2]):
        for hit in hits[start + 1 : end]:
            if hit.pid != hits[start].pid or hit.in_interrupt:
                continue
            if hit.probe in entries:
                call.entries[entries[hit.probe]] += 1
            else:
                function, site = lines[hit.probe]
                call.fired[function].append(site)
    return calls


def batches(given: Sites) -> Iterator[list[Function]]:
    batch: list[Function] = []
    size = 0
    for function, sites in given.items():
        if batch and size + len(sites) > guest.PROBES_PER_BOOT:
            yield batch
            batch, size = [], 0
        batch.append(function)
        size += len(sites)
    yield batch


def observe(probefs: Path, target: Target, functions: Iterable[Function], jobs: int) -> Observation:
    with mounted(probefs, target) as tree:
        given = {each: tree.sites(each, "lines") for each in functions if tree.has(each)}
        entered = {each: tree.sites(each, ".") for each in given}
    with TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as guests:
        program = target.compile(PROGRAM, Path(folder))
        record = functools.partial(record_batch, target, program, given, entered)
        calls, *others = guests.map(record, batches(given))
    for other in others:
        for name, seen in other.items():
            calls[name].entries.update(seen.entries)
            calls[name].fired.update(seen.fired)
            if calls[name].result != seen.result:
                calls[name].result = "unsteady"
    return Observation(given, calls)
