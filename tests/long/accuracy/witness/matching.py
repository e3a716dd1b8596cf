"""Pairs events with the passes that the twin reported, and compares their values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from .building import Build, Pass
from .guest import Event, Run
from .probes import Field, Request
from .program import Kind


@dataclass(frozen=True)
class Reading:
    """One recorded number: a field, or an element of one."""

    field: Field
    path: str
    value: int
    element: int = 0

    def expected(self, whole: int) -> int:
        """What the field should hold, by the conventions for halves and raw bits."""
        name = self.field.name
        if name.endswith("_lo"):
            return whole & 0xFFFFFFFF
        if name.endswith("_hi"):
            return whole >> 32
        bitfield = re.match(r"b(\d+)@", self.field.type)
        if name.endswith("_bits") and bitfield:
            limit = 1 << int(bitfield[1])
            return whole % limit if -limit <= 2 * whole < limit else whole
        return whole


@dataclass(frozen=True)
class Mismatch:
    build: Build
    event: Event
    reading: Reading
    expected: int

    def __str__(self) -> str:
        point, site, wrong = self.event.request.point, self.event.site, self.reading.field
        return (
            f"{self.build.path.name} {point.folder} (line {point.line}, {site.address:#x} view "
            f"{site.view}): {wrong.name}={wrong.fetch}:{wrong.type} recorded "
            f"{self.reading.value}, but {self.reading.path} was {self.expected}"
        )


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    mismatches: list[Mismatch] = field(default_factory=list)
    # Lines that fired too often or too seldom, and variables given outside their scope.
    oddities: list[str] = field(default_factory=list)


def readings(event: Event) -> Iterator[Reading]:
    for name, text in event.values.items():
        known = event.site.fields[name]
        if text.startswith("{"):
            for index, item in enumerate(text.strip("{}").split(",")):
                yield Reading(known, f"{known.path}[{index}]", int(item, 0), index)
        # Addresses differ from the twin's. A pointer is checked through what it points to.
        elif not known.type.startswith("x") and name != "err":
            yield Reading(known, known.path, int(text, 0))


def wrong_readings(recorded: list[Reading], truth: Pass) -> list[Reading]:
    return [
        each
        for each in recorded
        if each.path in truth and each.value != each.expected(truth[each.path])
    ]


def align(recorded: list[list[Reading]], passes: list[Pass]) -> list[Pass]:
    """A pass for each event, never going back, with the fewest wrong values."""
    best: list[tuple[int, list[int]]] = [(0, [])] * len(passes)
    for event in recorded:
        before = best[0]
        for index, truth in enumerate(passes):
            before = min(before, best[index])
            best[index] = (before[0] + len(wrong_readings(event, truth)), [*before[1], index])
    return [passes[index] for index in min(best)[1]]


def count_events(tally: Tally, name: str, request: Request, events: int, passes: int) -> None:
    if request.arguments or request.point.kind not in (Kind.ENTRY, Kind.STATEMENT):
        return
    tally.counts["passes"] += passes
    tally.counts["missed"] += max(passes - events, 0)
    tally.counts["extra"] += max(events - passes, 0)
    if events != passes:
        warned = " (warned)" if any(site.warnings for site in request.sites) else ""
        tally.oddities.append(f"{name}: {events} events for {passes} passes{warned}")


def compare_request(
    tally: Tally, build: Build, request: Request, events: list[Event], passes: list[Pass]
) -> None:
    name = f"{build.path.name} {request.point.folder} (line {request.point.line})"
    count_events(tally, name, request, len(events), len(passes))
    if not passes:
        return
    recorded = [list(readings(event)) for event in events]
    if len(events) != len(passes) or request.point.kind in (Kind.LOOP_HEAD, Kind.BRACE):
        passes = align(recorded, passes)
    for event, values, truth in zip(events, recorded, passes):
        tally.counts["values"] += sum(each.path in truth for each in values)
        tally.mismatches += [
            Mismatch(build, event, each, each.expected(truth[each.path]))
            for each in wrong_readings(values, truth)
        ]
        unset = [each.path for each in values if each.path not in truth]
        tally.counts["unset"] += len(unset)
        if unset:
            tally.oddities.append(f"{name}: not in scope or not set: {' '.join(unset)}")
        if not request.arguments:
            wanted = {path for path in truth if path not in request.point.chains and "[" not in path}
            tally.counts["in scope"] += len(wanted)
            tally.counts["given"] += len(wanted & {each.path for each in values})


def compare(run: Run, tally: Tally) -> None:
    for events, passes in zip(run.rounds, run.build.truth.rounds):
        by_request = defaultdict(list)
        for event in events:
            by_request[id(event.request)].append(event)
        for request in run.requests:
            own_passes = passes[request.point.number]
            compare_request(tally, run.build, request, by_request[id(request)], own_passes)
