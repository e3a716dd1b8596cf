"""Compares the lines that fired in each call with the statements that ran.

The two kernels differ in configuration and machine. So a call is judged only if it has the same
result in both, and within it a function only if it was entered as often.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ..kernel.statements import Function, Statement
from ..kernel.tree import Site
from .calls import SUCCESS, Call
from .observing import Observation, SeenCall

FALSE_EXIT = "false exit"
HIDDEN_EXIT = "hidden exit"
REVERSED = "reversed"
MOVED = "out of order"
FALSE_LINE = "false line"
MISSED = "missed"
NOT_JUDGED = "not judged"
KINDS = (FALSE_EXIT, HIDDEN_EXIT, REVERSED, MOVED, FALSE_LINE, MISSED, NOT_JUDGED)


class Finding(NamedTuple):
    kind: str
    function: Function
    line: int
    place: str
    remark: str = ""


@dataclass
class Verdict:
    counts: Counter[str] = field(default_factory=Counter)
    findings: dict[Finding, list[str]] = field(default_factory=dict)  # with the calls' names

    def note(self, call: Call, finding: Finding) -> None:
        names = self.findings.setdefault(finding, [])
        if call.name not in names:
            names.append(call.name)

    def calls_with(self, kind: str) -> set[str]:
        return {name for each, names in self.findings.items() if each.kind == kind for name in names}

    def occurrences(self, *kinds: str) -> int:
        return sum(len(names) for each, names in self.findings.items() if each.kind in kinds)


def statement_of(function: Function, line: int) -> Statement | None:
    """None for a line with no statement, such as a brace, or with several."""
    statements = function.actions_by_line.get(line, [])
    return statements[0] if len(statements) == 1 else None


def first_sites(function: Function, sites: list[Site]) -> dict[Statement, Site]:
    """The statements that these sites belong to, in order, each with its first."""
    found: dict[Statement, Site] = {}
    for site in sites:
        if statement := statement_of(function, site.line):
            found.setdefault(statement, site)
    return found


def judge_order(call: Call, function: Function, fired: list[Site], verdict: Verdict) -> None:
    """Compares first passes only, since loops are rotated and unrolled."""
    (path,) = call.paths[function]
    ranks = {line: rank for rank, line in enumerate(dict.fromkeys(path))}
    # A statement's further lines are parts of it that may never be reached.
    sites = first_sites(function, [site for site in fired if site.line in ranks]).values()
    for earlier, later in zip(sites, list(sites)[1:]):
        verdict.counts["steps"] += 1
        if ranks[earlier.line] > ranks[later.line]:
            kind = REVERSED if earlier.address == later.address else MOVED
            remark = f"after line {earlier.line - function.line} at {earlier.place}"
            verdict.note(call, Finding(kind, function, later.line, later.place, remark))


def judge_function(
    call: Call, function: Function, given: list[Site], fired: list[Site], verdict: Verdict
) -> None:
    paths = call.paths[function]
    ran = {line for path in paths for line in path}
    shown = first_sites(function, fired)
    for statement, site in shown.items():
        if statement.line in ran:
            verdict.counts["true"] += 1
        elif not statement.is_conditional:  # the logging kernel may have been built without it
            kind = FALSE_EXIT if statement.kind in ("return", "goto") else FALSE_LINE
            verdict.note(call, Finding(kind, function, site.line, site.place))
    verdict.counts["ran"] += len(ran)
    for statement, site in first_sites(function, [site for site in given if site.line in ran]).items():
        if statement not in shown:
            verdict.note(call, Finding(MISSED, function, site.line, site.place))
    if len(paths) == 1:
        judge_order(call, function, fired, verdict)


def judge_exit(call: Call, seen: SeenCall, verdict: Verdict) -> None:
    assert call.exit
    function, line, guard = call.exit.function, call.exit.line, call.exit.guard
    shown = {
        statement.line
        for site in seen.fired[function]
        for statement in function.actions_by_line.get(site.line, [])
    }
    verdict.counts["known exits"] += 1
    verdict.counts["exit shows"] += line in shown
    if line in shown or guard in shown:
        verdict.counts["exit or guard shows"] += 1
    else:
        remark = f"nor its guard, line {guard - function.line}" if guard else ""
        verdict.note(call, Finding(HIDDEN_EXIT, function, line, "-", remark))


def is_entered_as_often(function: Function, paths: list[list[int]], seen: SeenCall) -> bool:
    """The first statement is a second witness, as the entry of an inlined copy may have no site."""
    first_passes = sum(site.line in paths[0][:1] for site in seen.fired[function])
    return len(paths) == (seen.entries[function] or first_passes)


def judge(calls: list[Call], observation: Observation) -> Verdict:
    verdict = Verdict()
    for call in calls:
        seen = observation.calls.get(call.name)
        if not seen or seen.result != call.result:
            verdict.counts["other result"] += 1
            continue
        verdict.counts["failing"] += call.result != SUCCESS
        if call.exit and call.exit.function in observation.given:
            judge_exit(call, seen, verdict)
        for function, paths in call.paths.items():
            if not (given := observation.given.get(function)):
                continue
            if is_entered_as_often(function, paths, seen):
                verdict.counts["functions"] += 1
                judge_function(call, function, given, seen.fired[function], verdict)
            else:
                remark = f"entered {seen.entries[function]} times, not {len(paths)}"
                verdict.note(call, Finding(NOT_JUDGED, function, function.line, "-", remark))
    return verdict
