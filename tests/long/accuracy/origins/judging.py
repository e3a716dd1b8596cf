"""Holds a call's origin, its lines and the ways of its tests against the statements that ran."""

from collections import Counter
from dataclasses import dataclass, field

from ..exits.calls import Call, Exit
from ..exits.truth import makes_error, statement_at
from ..kernel.statements import Function, Statement
from ..tools import Json
from .recording import Seen

EXACT, CANDIDATES, NOTHING, WRONG = "exact", "candidates", "nothing", "wrong"
TESTS = ("if", "switch", "loop", "test")


@dataclass
class Verdict:
    counts: Counter[str] = field(default_factory=Counter)
    findings: list[str] = field(default_factory=list)


def heads_of(body: Statement, inner: Statement) -> list[Statement] | None:
    """The statements that one is within, the innermost first."""
    if body is inner:
        return []
    for part in body.parts:
        if (heads := heads_of(part, inner)) is not None:
            return [*heads, body]
    return None


def true_origins(call: Call, exit: Exit) -> set[int]:
    """The lines of the statement that names the error, of its exit, and of the tests of the two."""
    function = exit.function
    path = next(path for path in reversed(call.paths[function]) if exit.line in path)
    ran = [statement_at(function, line) for line in path]
    leaves = statement_at(function, exit.line)
    makers = [each for each in ran if makes_error(each, call.result)][-1:]
    statements = [leaves, *makers]
    if exit.guard is not None:
        statements.append(statement_at(function, exit.guard))
    for each in leaves, *makers:
        statements += [head for head in heads_of(function.body, each) or [] if head.kind in TESTS][:1]
    return {line for each in statements for line in each.lines}


def calls_of(seen: Seen, function: Function) -> list[Json]:
    return [each for each in seen.told if each["kind"] == "call" and each["function"] == function.name]


def judge_origin(call: Call, exit: Exit, seen: Seen) -> tuple[str, str]:
    function = exit.function
    # A callee's own error is a true answer for that callee, and is replaced later.
    failed = [each for each in calls_of(seen, function) if each.get("error") == call.result]
    others = [each for each in seen.told if each.get("error") == call.result]
    told = (failed or others or [{"origin": [], "origin_note": "no failed call"}])[-1]
    lines = true_origins(call, exit)
    right = [each["file"] == function.file and each["line"] in lines for each in told["origin"]]
    said = " ".join(f"{each['function']}:{each['line']}" for each in told["origin"])
    remark = f"{said} {told.get('origin_note', '')}; true: {function.file} {sorted(lines)}"
    if not right or (not failed and not any(right) and "origin_note" in told):
        return NOTHING, remark
    if not any(right):
        return WRONG, remark
    return EXACT if len(right) == 1 else CANDIDATES, remark


def has_held(function: Function, test: Statement, path: list[int], index: int) -> bool:
    following = statement_at(function, path[index + 1]) if index + 1 < len(path) else None
    return following in test.parts[0].walk()


def judge_lines(call: Call, function: Function, seen: Seen, verdict: Verdict) -> None:
    paths, told = call.paths[function], calls_of(seen, function)
    if len(paths) != 1 or len(told) != 1:
        return
    (path,) = paths
    verdict.counts["statements"] += len(set(path))
    shown = set()
    for line in told[0]["lines"]:
        statements = function.actions_by_line.get(line["line"], [])
        if line["function"] != function.name or len(statements) != 1 or statements[0].is_conditional:
            continue
        (statement,) = statements
        place = f"{call.name} {function.name} {function.file}:{line['line']}"
        if statement.line not in path:
            verdict.counts["false lines"] += 1
            verdict.findings.append(f"false line: {place}")
            continue
        shown.add(statement.line)
        if path.count(statement.line) == 1 and (statement.kind == "if" or "test" in line):
            verdict.counts["tests"] += 1
            verdict.counts["ways told"] += "test" in line
            is_if = statement.kind == "if"
            truth = has_held(function, statement, path, path.index(statement.line)) if is_if else None
            if line.get("test", truth) != truth:
                verdict.counts["false ways"] += 1
                verdict.findings.append(f"false way: {place} {line['test']}")
    verdict.counts["shown"] += len(shown)


def judge(call: Call, seen: Seen, verdict: Verdict) -> None:
    assert call.exit
    if seen.result != call.result:
        return
    grade, remark = judge_origin(call, call.exit, seen)
    gaps = [each["reason"] for each in seen.told if each["kind"] == "gap"]
    verdict.counts["calls"] += 1
    verdict.counts[grade] += 1
    verdict.counts["gaps"] += bool(gaps)
    if grade != EXACT:
        verdict.findings.append(f"{grade}: {call.name} {call.exit.function.name} {remark}")
    verdict.findings += [f"gap: {call.name} {reason}" for reason in dict.fromkeys(gaps)]
    judge_lines(call, call.exit.function, seen, verdict)
