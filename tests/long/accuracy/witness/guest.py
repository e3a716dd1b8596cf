"""Runs builds under their probes, all in one boot, and brings back the events."""

import base64
import gzip
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..tools import HARNESS, Failure, run
from .building import Build
from .probes import Request, Site, round_definition

SCRIPT = """
echo 32768 >$T/buffer_size_kb
echo 0 >$T/options/context-info
for list in /*.probes; do
	program=${list%.probes}
	while read -r line; do
		echo "$line" >>$T/uprobe_events || echo "failed: refused $line"
	done <$list
	echo 1 >$T/events/$(sed -n '1s/^.:\\([^/]*\\).*/\\1/p' $list)/enable ||
		echo "failed: cannot enable the probes of $program"
	$program || echo "failed: $program ended with status $?: $(dmesg | tail -n 30)"
done
grep -q 'overrun: 0' $T/per_cpu/cpu0/stats || echo "failed: events were lost"
echo trace:
gzip -1 <$T/trace | base64
"""
EVENT = re.compile(r"\s*(?:e(\d+)|round): \(.*?\)(.*)")


@dataclass
class Event:
    request: Request
    site: Site
    values: dict[str, str]


@dataclass
class Run:
    build: Build
    requests: list[Request]
    rounds: list[list[Event]] = field(default_factory=list)

    def sites(self) -> list[tuple[Request, Site]]:
        return [(request, site) for request in self.requests for site in request.sites]


def renamed(definition: str, event: str) -> str:
    """Each site gets an event of its own, so that the trace tells them apart."""
    return f"{definition[:2]}{event} {definition.split(' ', 1)[1]}\n"


def in_program_order(events: list[Event]) -> list[Event]:
    """The kernel runs the probes of one address in no useful order; their views give it."""
    hits: list[list[Event]] = []
    for event in events:
        if hits and all(
            other.site.address == event.site.address and other.site is not event.site
            for other in hits[-1]
        ):
            hits[-1].append(event)
        else:
            hits.append([event])
    return [event for hit in hits for event in sorted(hit, key=lambda each: each.site.view)]


def read_trace(trace: str, runs: list[Run]) -> None:
    rounds: list[list[tuple[int, str]]] = []
    for match in filter(None, map(EVENT.match, trace.splitlines())):
        if match[1] is None:
            rounds.append([])
        elif rounds:
            rounds[-1].append((int(match[1]), match[2]))
    if len(rounds) != sum(len(each.build.truth.rounds) for each in runs):
        raise Failure(f"the trace has {len(rounds)} rounds, which is not what the programs ran")
    owners = [(each, *pair) for each in runs for pair in each.sites()]
    for each in runs:
        for _ in each.build.truth.rounds:
            events = [
                Event(owners[number][1], owners[number][2], dict(re.findall(r"(\w+)=(\S+)", text)))
                for number, text in rounds.pop(0)
                if owners[number][0] is each
            ]
            each.rounds.append(in_program_order(events))


def boot(kernel: str, runs: list[Run], folder: Path) -> None:
    """Fills in each run's rounds."""
    runs = sorted(runs, key=lambda each: f"{each.build.path.name}.probes")
    files = []
    number = 0
    for group, each in enumerate(runs):
        text = renamed(round_definition(each.build), f"w{group}/round")
        for _, site in each.sites():
            text += renamed(site.definition, f"w{group}/e{number}")
            number += 1
        probes = Path(f"{each.build.path}.probes")
        probes.write_text(text)
        files += [each.build.path, probes]
    (folder / "script").write_text(SCRIPT)
    complaints, _, packed = run(HARNESS / "boot", kernel, folder / "script", *files).partition(
        "trace:\n"
    )
    trace = gzip.decompress(base64.b64decode(packed)).decode()
    (folder / "trace").write_text(trace)
    if "failed: " in complaints:
        raise Failure(f"on {kernel}:\n{complaints}")
    read_trace(trace, runs)
