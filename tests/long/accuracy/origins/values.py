"""Judges the lines and values of calls by the events of `lines/`, recorded beside their paths.

A line's own event is the truth for what it records. So the trace is also explained with those
events taken out, which must give the same lines, and no other values. A value that no event has is
held against the source: it must equal the variable's last recorded one, unless a statement that
may assign it has run since.
"""

import functools
from collections.abc import Iterator
from pathlib import Path

from ..audit.effects import assigned_names, names_with_address_taken
from ..exits.calls import Call
from ..kernel.statements import Function
from ..tools import Json, read_json
from .judging import Verdict, calls_of
from .recording import Kernel, Seen

Scopes = dict[int, set[str]]  # for each line, its variables


@functools.cache
def scopes_of(kernel: Kernel, function: Function) -> Scopes:
    scopes: Scopes = {}
    (point,) = read_json(kernel.image, [f"func/{function.name}/lines/json"])
    for site in point["sites"]:
        if site["given"]:
            names = {variable["name"] for variable in site["variables"]}
            scopes.setdefault(site["positions"][0]["line"], set()).update(names)
    return scopes


def without_lines(trace: Path) -> Path:
    bare = trace.with_suffix(".bare")
    kept = (line for line in trace.open() if "__path_" in line or ": (" not in line or " mark: " in line)
    bare.write_text("".join(kept))
    return bare


def own_lines(told: Json, function: Function) -> list[Json]:
    return [line for line in told["lines"] if line["function"] == function.name]


def is_subsequence(short: list[int], long: list[int]) -> bool:
    rest = iter(long)
    return all(item in rest for item in short)


def may_assign(function: Function, name: str, lines: list[int]) -> bool:
    for statement in (each for line in lines for each in function.actions_by_line.get(line, [])):
        if name in assigned_names(statement, lambda _: False):
            return True
    return any(name in names_with_address_taken(each.words) for each in function.body.walk())


def recovered_values(
    function: Function, path: list[int], lines: list[Json], events: list[Json]
) -> Iterator[tuple[Json, str, int]]:
    """Each value that its line's event lacks, with what an earlier event says that it must be."""
    recorded: dict[str, tuple[int, int]] = {}
    by_line = {event["line"]: event["values"] for event in events}
    for line in lines:
        statements = function.actions_by_line.get(line["line"], [])
        if line["line"] != function.line and (not statements or path.count(statements[0].line) != 1):
            continue
        position = path.index(statements[0].line) if statements else 0
        own = by_line.get(line["line"], {})
        for name in line["values"].keys() & recorded.keys() - own.keys():
            since, value = recorded[name]
            if since <= position and not may_assign(function, name, path[since : position + (since == position)]):
                yield line, name, value
        recorded |= {name: (position, value) for name, value in own.items()}


def judge_values(call: Call, seen: Seen, bare: Seen, scopes: Scopes, verdict: Verdict) -> None:
    assert call.exit
    function, counts = call.exit.function, verdict.counts
    told, told_bare = calls_of(seen, function), calls_of(bare, function)
    if len(told) != 1 or len(told_bare) != 1 or not told[0]["complete"] or len(call.paths[function]) != 1:
        return
    events = [each for each in seen.told if each["kind"] == "event" and each["function"] == function.name]
    lines, bare_lines = own_lines(told[0], function), own_lines(told_bare[0], function)
    counts["paths"] += 1
    if not is_subsequence([each["line"] for each in events], [each["line"] for each in bare_lines]):
        counts["other paths"] += 1
        verdict.findings.append(f"other path: {call.name} {function.name}")
    parameters = {words[-1] for words in function.parameters if words}
    for line in lines:
        for name in scopes.get(line["line"], ()):
            for kind in ["variables", "parameters"][: 1 + (name in parameters)]:
                counts[kind] += 1
                counts[f"{kind} given"] += name in line["values"]

    once = {each["line"]: each["values"] for each in events if [e["line"] for e in events].count(each["line"]) == 1}
    claims = [(line, name, once[line["line"]][name]) for line in bare_lines
              for name in line["values"].keys() & once.get(line["line"], {}).keys()
              if [each["line"] for each in bare_lines].count(line["line"]) == 1]
    claims += recovered_values(function, call.paths[function][0], lines, events)
    for line, name, truth in claims:
        counts["values checked"] += 1
        if line["values"][name] != truth:
            counts["false values"] += 1
            place = f"{call.name} {function.file}:{line['line']}"
            verdict.findings.append(f"false value: {place} {name}={line['values'][name]}, not {truth}")
