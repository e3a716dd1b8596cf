"""Compares each recorded value with what else is known of it in the same invocation.

    parameter   it came in a register at the entry
    constant    the source assigned a number or an errno
    result      it came from a callee, in the register of the result
    argument    it went to a callee, in a register
    returned    it is bound to be the function's result
    agreement   none of these: it must equal most other sightings of the same value
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..kernel.guest import bits_of
from ..kernel.statements import SourceTree, Statement
from . import effects
from .invocations import Invocation
from .origins import Origins, Value
from .plan import Line, Plan

ERRNO_HEADERS = ("asm-generic/errno-base.h", "asm-generic/errno.h")
CONSTANT = re.compile(r"(?:ERR_PTR \( )?(- )?(\w+)(?: \))?")
BOOL_BITS = 8


class Known(NamedTuple):
    number: int
    bits: int
    evidence: str

    def is_comparable(self, bits: int) -> bool:
        """Other conversions keep the low bits, but one to bool does not."""
        return self.evidence == "constant" or (bits == BOOL_BITS) == (self.bits == BOOL_BITS)

    def matches(self, number: int, bits: int) -> bool:
        return (number - self.number) % (1 << min(bits, self.bits)) == 0


class Meaning(NamedTuple):
    """What the source says of a variable at a site."""

    origins: Origins
    statement: Statement
    value: Value


class Sighting(NamedTuple):
    line: Line
    variable: str
    number: int
    bits: int
    meaning: Meaning


@dataclass
class Pair:
    """The record of one variable at one site."""

    evidence: str
    checked: int = 0
    wrong: int = 0
    example: str = ""


@functools.cache
def named_numbers(source: SourceTree) -> dict[str, int]:
    text = "".join(source.text(f"include/uapi/{header}") for header in ERRNO_HEADERS)
    errnos = {name: int(number) for name, number in re.findall(r"define\s+(E\w+)\s+(\d+)", text)}
    return {"NULL": 0, "false": 0, "true": 1, **errnos}


def read_constant(words: list[str], source: SourceTree) -> int | None:
    if not (match := CONSTANT.fullmatch(" ".join(words))):
        return None
    is_decimal = re.fullmatch(r"0|[1-9]\d*", match[2])
    number = int(match[2]) if is_decimal else named_numbers(source).get(match[2])
    return -number if number and match[1] else number


@functools.cache
def meaning_of(line: Line, variable: str, host: Origins) -> Meaning | None:
    """An inlined function's parameter means the variable that its caller passed."""
    statement = line.origins.statement_on(line.site.line)
    value = line.origins.value_on(line.site.line, variable)
    if not statement or not value:
        return None
    if line.origins is host or value.origins != {line.origins.flow.entry}:
        return Meaning(line.origins, statement, value)
    call = host.statement_on(line.call_line)
    passed = host.arguments(call, line.origins.function.name) if call and call.is_action else {}
    argument = passed.get(line.origins.parameters.index(variable))
    return Meaning(host, call, argument) if call and argument else None


class Evidence:
    """What the registers and the source tell about one invocation."""

    def __init__(self, invocation: Invocation, host: Origins, source: SourceTree) -> None:
        self.invocation = invocation
        self.host = host
        self.source = source
        self.by_origin: dict[tuple[Statement, str], Known] = {}
        self.by_value: dict[Value, Known] = {}
        bits = invocation.frame.parameter_bits
        for name, number, width in zip(host.parameters, invocation.arguments, bits):
            self.by_origin[host.flow.entry, name] = Known(number, width, "parameter")
        counts = Counter(callee.frame for callee in invocation.callees)
        for callee in invocation.callees:
            if counts[callee.frame] == 1 and (statement := self.call_of(callee)):
                self.learn_from(statement, callee)

    def call_of(self, callee: Invocation) -> Statement | None:
        """The statement must have shown, or else the call may be that of an inlined function."""
        name = callee.frame.function.name
        statements = [each for each in self.host.function.body.walk() if name in each.words]
        if len(statements) != 1 or self.host.flow.may_repeat(statements[0]):
            return None
        shown = (line for line, _ in self.invocation.lines[: callee.lines_before])
        has_shown = any(line.origins is self.host and line.site.line in statements[0].lines for line in shown)
        return statements[0] if has_shown else None

    def learn_from(self, statement: Statement, callee: Invocation) -> None:
        frame = callee.frame
        for position, value in self.host.arguments(statement, frame.function.name).items():
            if position < len(frame.parameter_bits) and self.host.is_fixed(value):
                number, bits = callee.arguments[position], frame.parameter_bits[position]
                self.by_value[value] = Known(number, bits, "argument")
        for variable in self.host.assigned[statement]:
            expression = effects.assigned_expression(statement, variable)
            if effects.sole_call(expression) == frame.function.name and frame.result_bits:
                self.by_origin[statement, variable] = Known(callee.result, frame.result_bits, "result")

    def from_origin(self, origin: Statement, variable: str) -> Known | None:
        constant = read_constant(effects.assigned_expression(origin, variable), self.source)
        if constant is not None:
            return Known(constant, 64, "constant")
        return self.by_origin.get((origin, variable))

    def candidates(self, meaning: Meaning) -> list[Known]:
        """The value must be one of these. Empty if nothing is known."""
        origins, statement, value = meaning
        sources = [self.from_origin(origin, value.variable) for origin in value.origins]
        if len(sources) == 1 and sources[0]:
            return [sources[0]]
        if value in self.by_value:
            return [self.by_value[value]]
        result_bits = self.invocation.frame.result_bits
        if origins is self.host and result_bits and is_fixed_result(meaning):
            return [Known(self.invocation.result, result_bits, "returned")]
        return [] if None in sources else list(filter(None, sources))


@functools.cache
def is_fixed_result(meaning: Meaning) -> bool:
    origins, statement, value = meaning
    return origins.is_fixed(value) and origins.is_returned(statement, value)


def sightings_in(invocation: Invocation, host: Origins) -> Iterator[Sighting]:
    for line, numbers in invocation.lines:
        for variable, number, type_name in zip(line.variables, numbers, line.probe.types):
            if meaning := meaning_of(line, variable, host):
                yield Sighting(line, variable, number, bits_of(type_name), meaning)


def agreement(sightings: list[Sighting]) -> list[Known]:
    if len({sighting.line for sighting in sightings}) < 2:
        return []
    bits = min(sighting.bits for sighting in sightings)
    numbers = Counter(sighting.number % (1 << bits) for sighting in sightings)
    return [Known(numbers.most_common(1)[0][0], bits, "agreement")]


def expectations(evidence: Evidence) -> Iterator[tuple[Sighting, list[Known]]]:
    groups: dict[Value, list[Sighting]] = defaultdict(list)
    for sighting in sightings_in(evidence.invocation, evidence.host):
        groups[sighting.meaning.value].append(sighting)
    for value, group in groups.items():
        # An inlined function may run several times in one invocation of its host.
        is_fixed = group[0].meaning.origins is evidence.host and evidence.host.is_fixed(value)
        wide = [sighting for sighting in group if sighting.bits > BOOL_BITS]
        common = agreement(wide or group) if is_fixed else []
        candidates = functools.cache(evidence.candidates)
        for sighting in group:
            yield sighting, candidates(sighting.meaning) or common


def judge(plan: Plan, invocations: Iterable[Invocation]) -> dict[tuple[Line, str], Pair]:
    pairs: dict[tuple[Line, str], Pair] = {}
    for invocation in invocations:
        if not (host := plan.audited.get(invocation.frame)):
            continue
        for sighting, candidates in expectations(Evidence(invocation, host, plan.target.source)):
            line, variable, number, bits, _ = sighting
            if not candidates or not all(known.is_comparable(bits) for known in candidates):
                continue
            evidence = min(known.evidence for known in candidates)
            pair = pairs.setdefault((line, variable), Pair(evidence))
            pair.checked += 1
            if not any(known.matches(number, bits) for known in candidates):
                expected = {f"{each.number % (1 << min(bits, each.bits)):#x}" for each in candidates}
                pair.wrong += 1
                pair.example = f"{number:#x}, not {' or '.join(sorted(expected))} ({evidence})"
    return pairs
