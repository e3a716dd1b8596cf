"""Makes the calls on a kernel with `lines/` of some functions armed, and sorts the hits by call."""

from collections import Counter, defaultdict
from collections.abc import Iterable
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


@dataclass
class SeenCall:
    result: str
    entries: Counter[Function] = field(default_factory=Counter)
    fired: dict[Function, list[Site]] = field(default_factory=lambda: defaultdict(list))


@dataclass
class Observation:
    given: dict[Function, list[Site]]  # for each function that the image has
    calls: dict[str, SeenCall]


def observe(probefs: Path, target: Target, functions: Iterable[Function]) -> Observation:
    with mounted(probefs, target) as tree:
        given = {each: tree.sites(each, "lines") for each in functions if tree.has(each)}
        entries = {Probe(site.address): each for each in given for site in tree.sites(each, ".")}
    lines = {Probe(site.address): (each, site) for each, sites in given.items() for site in sites}
    mark = Probe(target.symbols.system_call("ioprio_get"))
    with TemporaryDirectory() as folder:
        program = target.compile(PROGRAM, Path(folder))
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
    return Observation(given, calls)
