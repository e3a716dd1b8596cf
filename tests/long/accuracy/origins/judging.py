"""Holds a call's origin, its lines and the ways of its tests against the statements that ran."""

from collections import Counter
from dataclasses import dataclass, field

from ..exits.calls import Call, Exit
from ..exits.truth import makes_error, statement_at
from ..kernel.statements import JUMPS, Function, Statement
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


def keeps_from_assigning(test: Statement, variable: str, ran: list[Statement]) -> bool:
    """Whether it has passed over a statement that would have replaced a preset error."""
    skipped = [each for each in test.walk() if each not in ran]
    return test.kind == "if" and any(each.words[:2] == [variable, "="] for each in skipped)


def true_origins(call: Call, exit: Exit) -> set[int]:
    """The lines of the statements that name the error, of the jumps to and from them, of the exit,
    and of the tests that those are under."""
    function = exit.function
    path = next(path for path in reversed(call.paths[function]) if exit.line in path)
    ran = [statement_at(function, line) for line in path]
    makers = [index for index, each in enumerate(ran) if makes_error(each, call.result)]
    # An earlier one is a preset that was replaced, unless the last only passes it on.
    if len(makers) > 1 and {"return"} != {ran[makers[-1]].kind}:
        makers = makers[-1:]
    statements = [statement_at(function, exit.line)]
    for index in makers[-2:]:
        statements.append(ran[index])
        statements += [each for each in ran[max(index - 3, 0) : index] if each.kind == "goto"]
        statements += [each for each in ran[index:] if each.kind in JUMPS][:1]
    if makers and "=" in (words := ran[makers[-1]].words):
        variable = words[words.index("=") - 1]
        statements += [each for each in ran[makers[-1] :] if keeps_from_assigning(each, variable, ran)]
    if exit.guard is not None:
        statements.append(statement_at(function, exit.guard))
    for each in list(statements):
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
    # The table goes by the last statement that names the error, which may only pass a callee's on.
    if not right or (not any(right) and "callee" in told["origin"][0]):
        return NOTHING, remark
    if not any(right):
        return WRONG, remark
    return EXACT if len(right) == 1 else CANDIDATES, remark


def has_held(function: Function, test: Statement, path: list[int], index: int) -> bool:
    return index + 1 < len(path) and statement_at(function, path[index + 1]) in test.parts[0].walk()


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
